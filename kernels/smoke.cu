// The smoke kernel. It keeps to what CUDA 4.0 can compile, and every result is exact, so that
// neither rounding nor fused multiply-adds can change it.
// After a change here, run scripts/update-smoke-ptx.

#ifndef SMOKE_ARCH
#ifdef __CUDA_ARCH__
#define SMOKE_ARCH __CUDA_ARCH__
#else
#define SMOKE_ARCH 0
#endif
#endif

extern "C" __global__ void safe_nvcc_smoke(const int* in, float* floats, double* doubles, int* arch,
                                           int* has_doubles) {
  const int i = (int)(blockIdx.x * blockDim.x + threadIdx.x);
  floats[i] = (float)in[i] * 0.75f + 0.25f;
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 130
  // These need more bits than a float has.
  doubles[i] = (double)in[i] * 4294967297.0 + 0.5;
  *has_doubles = 1;
#endif
  *arch = SMOKE_ARCH;
}
