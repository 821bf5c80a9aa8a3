#pragma once

#include "safe_nvcc/app/session.hpp"
#include "safe_nvcc/checks/compat_setup.hpp"

namespace safe_nvcc {

CompatSetup prepare_compat(const Session& session, const Command& command);

}  // namespace safe_nvcc
