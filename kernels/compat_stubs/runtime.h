/* Written by safe-nvcc. Stands before a header that reads CUDA's runtime types. */

/* This keeps -Wpedantic quiet. It slows a CUDA source down, so there safe-nvcc has to ask for it. */
#if defined(SAFE_NVCC_COMPAT_PEDANTIC) || !(defined(__CUDACC__) || defined(SAFE_NVCC_COMPAT_HOST_PASS))
#pragma GCC system_header
#endif

/* A compile comes here a dozen times, and even skipping the header's text takes time. */
#if !defined(SAFE_NVCC_COMPAT_RUNTIME) && !defined(SAFE_NVCC_COMPAT_HOST_PASS)
#define SAFE_NVCC_COMPAT_ON_DEMAND
#define SAFE_NVCC_COMPAT_WANTS_RUNTIME
#include "safe_nvcc/compat.h"
#endif

#include_next <REAL_HEADER>
