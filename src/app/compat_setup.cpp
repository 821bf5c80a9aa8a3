#include "safe_nvcc/app/compat_setup.hpp"

namespace safe_nvcc {

CompatSetup prepare_compat(const Session& /*session*/, const Command& /*command*/) {
  return {};
}

}  // namespace safe_nvcc
