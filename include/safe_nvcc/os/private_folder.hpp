#pragma once

#include <optional>
#include <string_view>

#include "safe_nvcc/os/files.hpp"

namespace safe_nvcc::os {

/// A lasting folder in `parent` that only this user can write to, made if need be. Its name starts
/// with `name`. Nothing if someone else got there first.
std::optional<Path> private_folder(const Path& parent, std::string_view name);

}  // namespace safe_nvcc::os
