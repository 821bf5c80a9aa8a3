#include "safe_nvcc/probe/host_setup.hpp"

namespace safe_nvcc {

HostSetup probe_host_setup(const Command& /*command*/, const Toolkit& /*toolkit*/, const Cache& /*cache*/) {
  return {};
}

}  // namespace safe_nvcc
