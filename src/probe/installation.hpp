#pragma once

#include <optional>

#include "safe_nvcc/cuda/toolkit.hpp"
#include "safe_nvcc/probe/cache.hpp"

namespace safe_nvcc {

struct NvccAnswer {
  bool is_wrapper = false;
  std::optional<Installation> installation;
};

/// What the program at `nvcc`, a resolved path, says of itself. Cached for as long as it is unchanged.
NvccAnswer ask_nvcc(const os::Path& nvcc, const Cache& cache);

}  // namespace safe_nvcc
