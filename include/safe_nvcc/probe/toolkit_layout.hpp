#pragma once

#include <optional>

#include "safe_nvcc/os/files.hpp"

namespace safe_nvcc {

/// Where a toolkit keeps its parts. NVIDIA's, Debian's and conda's layouts differ.
struct ToolkitLayout {
  os::Path root;                    ///< Above the `bin` that holds nvcc.
  std::optional<os::Path> include;  ///< Holds cuda_runtime.h.
  std::optional<os::Path> libraries;  ///< Holds libcudart.
};

/// Looks through a script that only starts the real nvcc, as Debian's does.
ToolkitLayout find_layout(const os::Path& nvcc);

}  // namespace safe_nvcc
