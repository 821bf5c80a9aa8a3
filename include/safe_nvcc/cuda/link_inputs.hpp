#pragma once

namespace safe_nvcc {

/// The GPU code in the objects and archives that a device link reads.
struct LinkInputs {
  bool relocatable = false;  ///< Some of it was built with `-rdc` or `-dlto`, so the link's archs matter.
};

}  // namespace safe_nvcc
