#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "safe_nvcc/app/session.hpp"

namespace safe_nvcc {

inline constexpr int exit_ok = 0;
inline constexpr int exit_findings = 1;  ///< An error finding, or a target that is not served.
inline constexpr int exit_usage = 2;     ///< Bad usage, or unreadable input.

/// What the user passed to a subcommand, other than settings.
struct Request {
  Strings operands;
  std::map<std::string, std::string, std::less<>> options;  ///< A switch that is on has an empty value.

  [[nodiscard]] bool has(std::string_view option) const { return options.contains(option); }
};

/// Every subcommand also takes each setting as `--KEY VALUE`, unless it has an option of that name.
struct Subcommand {
  struct Option {
    std::string name;  ///< Without dashes.
    std::string help;
    std::string value_name{};  ///< Empty for a switch.
    Strings choices{};         ///< If not empty, the only values; they arrive in lower case.
  };
  struct Operands {
    std::string name;  ///< Empty if it takes none.
    std::string help;
    bool required = true;
    bool many = true;
  };

  std::string name;
  std::string summary;
  std::vector<Option> options;
  Operands operands;
  /// Returns the exit status. A UsageError is printed, and gives `exit_usage`.
  int (*run)(const Request& request, const Session& session) = nullptr;
};

Subcommand check_subcommand();
Subcommand inspect_subcommand();
Subcommand smoke_subcommand();
Subcommand doctor_subcommand();
Subcommand explain_subcommand();
Subcommand archs_subcommand();
Subcommand shim_subcommand();
Subcommand report_subcommand();

}  // namespace safe_nvcc
