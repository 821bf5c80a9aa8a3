#include "safe_nvcc/app/link_inputs.hpp"

namespace safe_nvcc {

LinkInputs read_link_inputs(const Command& /*command*/) {
  return {};
}

}  // namespace safe_nvcc
