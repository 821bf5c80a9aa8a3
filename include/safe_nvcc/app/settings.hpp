#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "safe_nvcc/checks/plan.hpp"
#include "safe_nvcc/cuda/finding.hpp"
#include "safe_nvcc/os/files.hpp"
#include "safe_nvcc/report/findings.hpp"

namespace safe_nvcc {

struct SettingSpec {
  std::string_view key;
  std::string_view value_name;  ///< Empty for a switch.
  std::string_view help;
};

std::span<const SettingSpec> setting_specs();

/// on, true, yes or 1, and their opposites.
std::optional<bool> parse_switch(std::string_view text);

/// A setting as the user wrote it.
struct Given {
  std::string value;
  std::string place;  ///< "--safe-mode", "SAFE_NVCC_MODE" or "/a/safe-nvcc.toml:3".
  os::Path base{};    ///< The folder that a relative path starts from; empty for the working directory.

  /// Throws UsageError, naming the place.
  [[noreturn]] void reject(std::string_view problem) const;
  [[nodiscard]] os::Path as_path() const { return base / value; }
};

using GivenSettings = std::map<std::string, Given, std::less<>>;

/// The values that need the rules or the machine to be understood stay as they were given.
struct Settings {
  std::optional<Given> toolkit;
  std::optional<Given> target;
  std::optional<DriverVersion> driver;
  Policy policy;
  Format format = Format::text;
  std::optional<os::Path> log;
  bool smoke = false;
  bool guard = false;
  bool narrow = false;
  bool compat = false;
  std::optional<Given> launcher;
  std::optional<Given> rules;
  std::optional<os::Path> shim;  ///< The folder of the shim that we were started through.
  GivenSettings flags;           ///< Those of the command line, as given.
  Findings findings;             ///< About the settings themselves.
};

/// Flags, then the environment, then the nearest safe-nvcc.toml, then the record of the shim that
/// we were started through, whose toolkit yields to a flag alone. Throws UsageError.
Settings load_settings(GivenSettings flags, const std::optional<os::Path>& shim_record = std::nullopt);

}  // namespace safe_nvcc
