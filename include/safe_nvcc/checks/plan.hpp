#pragma once

#include <cstdint>
#include <optional>

#include "safe_nvcc/checks/check.hpp"

namespace safe_nvcc {

enum class Mode : std::uint8_t { fix, warn, strict, off };

struct Policy {
  Mode mode = Mode::fix;
  Strings ignored{};      ///< Finding codes, with their repairs.
  bool additions = true;  ///< Whether a command that nvcc accepts may be added to.
  /// The items that a build system's probe is asking nvcc about. They are never repaired.
  std::function<bool(const Item&)> is_under_test{};
};

/// What to run, and what to say.
struct Plan {
  Command command;
  Findings findings;
  bool refuses = false;  ///< nvcc must not run.
  bool used_auto = false;
  bool has_additions = false;  ///< If the command fails, plan again without additions.
};

/// Runs every check, and makes the repairs that the policy allows.
Plan make_plan(const Command& command, const Context& context, const Policy& policy);

/// Whether a finding of the plan, not made good by a repair, says that a target would run no kernel.
bool leaves_a_target_unserved(const Plan& plan, const Context& context);

}  // namespace safe_nvcc
