#pragma once

namespace safe_nvcc {

/// The host compilers on this machine, and those that the toolkit accepts.
struct HostSetup {};

}  // namespace safe_nvcc
