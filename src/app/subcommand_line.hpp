#pragma once

#include <optional>

#include "safe_nvcc/app/subcommand.hpp"
#include "safe_nvcc/app/wrapper_arguments.hpp"

namespace safe_nvcc {

/// Runs the subcommand that the first argument names. Returns nothing if it names none.
std::optional<int> run_subcommand(const WrapperArguments& arguments);

}  // namespace safe_nvcc
