#pragma once

#include "safe_nvcc/cmdline/command.hpp"

namespace safe_nvcc {

/// Reads `command.items` alone.
Job job_of(const Command& command);

}  // namespace safe_nvcc
