#pragma once

namespace safe_nvcc {

/// What `compat` needs from this machine.
struct CompatSetup {};

}  // namespace safe_nvcc
