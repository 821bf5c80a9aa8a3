#include "safe_nvcc/app/subcommand.hpp"

namespace safe_nvcc {

Subcommand shim_subcommand() {
  return {"shim", "not built yet", {}, {}, nullptr};
}

}  // namespace safe_nvcc
