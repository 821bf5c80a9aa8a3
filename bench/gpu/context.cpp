// The least that any use of a GPU costs.
#include <cuda.h>

int main() {
  CUdevice device = 0;
  CUcontext context = nullptr;
  const bool made = cuInit(0) == CUDA_SUCCESS && cuDeviceGet(&device, 0) == CUDA_SUCCESS &&
                    cuDevicePrimaryCtxRetain(&context, device) == CUDA_SUCCESS;
  return made ? 0 : 1;
}
