#include "safe_nvcc/app/build_steps.hpp"

namespace safe_nvcc {

Invocation BuildSteps::before(const Command& command) {
  return command.invocation;
}

Findings BuildSteps::after(const Command& /*command*/) {
  return session_.take_findings();
}

}  // namespace safe_nvcc
