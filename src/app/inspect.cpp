#include "safe_nvcc/app/subcommand.hpp"

namespace safe_nvcc {

Subcommand inspect_subcommand() {
  return {"inspect", "not built yet", {}, {}, nullptr};
}

}  // namespace safe_nvcc
