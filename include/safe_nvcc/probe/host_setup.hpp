#pragma once

#include "safe_nvcc/cmdline/command.hpp"
#include "safe_nvcc/cuda/host_setup.hpp"
#include "safe_nvcc/probe/cache.hpp"

namespace safe_nvcc {

/// For an installed toolkit. The arguments outlive the result.
HostSetup probe_host_setup(const Command& command, const Toolkit& toolkit, const Cache& cache);

}  // namespace safe_nvcc
