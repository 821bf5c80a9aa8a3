#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "safe_nvcc/os/files.hpp"
#include "safe_nvcc/support/text.hpp"

namespace safe_nvcc::os {

std::optional<std::string> variable(const std::string& name);
Strings variable_names();

/// The folders in a variable such as PATH. An empty entry is the working directory.
std::vector<Path> folders_in(const std::string& variable_name);

/// The first program of that name on PATH. A name with a slash is a path, and is only checked.
std::optional<Path> find_program(const std::string& name);

/// This program's file, with symbolic links resolved.
Path own_executable();

/// The user's folder for caches, if there is one.
std::optional<Path> cache_home();

/// A text that changes with a reboot, with another container, and when the dynamic loader would
/// find other files for `libraries`.
std::string system_identity(const Strings& libraries);

}  // namespace safe_nvcc::os
