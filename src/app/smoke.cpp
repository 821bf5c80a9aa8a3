#include "safe_nvcc/app/subcommand.hpp"

namespace safe_nvcc {

Subcommand smoke_subcommand() {
  return {"smoke", "not built yet", {}, {}, nullptr};
}

}  // namespace safe_nvcc
