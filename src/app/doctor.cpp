#include "safe_nvcc/app/subcommand.hpp"

namespace safe_nvcc {

Subcommand doctor_subcommand() {
  return {"doctor", "not built yet", {}, {}, nullptr};
}

}  // namespace safe_nvcc
