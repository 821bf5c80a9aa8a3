#include "safe_nvcc/checks/check.hpp"

namespace safe_nvcc {

Diagnoses check_source(const Command& /*command*/, const Context& /*context*/) {
  return {};
}

}  // namespace safe_nvcc
