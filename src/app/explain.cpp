#include "safe_nvcc/app/subcommand.hpp"

namespace safe_nvcc {

Subcommand explain_subcommand() {
  return {"explain", "not built yet", {}, {}, nullptr};
}

}  // namespace safe_nvcc
