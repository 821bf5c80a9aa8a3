/* Written by safe-nvcc. Stands before a header that declares CUDA's driver API. */
#pragma GCC system_header
#define SAFE_NVCC_COMPAT_ON_DEMAND
#include_next <REAL_HEADER>

#include "safe_nvcc/compat.h"
