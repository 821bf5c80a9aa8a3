#include "safe_nvcc/checks/failure.hpp"

namespace safe_nvcc {

Findings explain_failure(std::string_view /*output*/, const Command& /*asked*/, const Command& /*ran*/,
                         const Context& /*context*/) {
  return {};
}

}  // namespace safe_nvcc
