// launch [THREADS [SHARED_BYTES [plain|ex|cooperative]]]
// Launches one kernel three times, and prints what a careful program would see.
#include <cstdio>
#include <cstdlib>
#include <cstring>

__global__ void mark(int* out) {
  *out = 42;
}

int main(int argc, char** argv) {
  const dim3 block(argc > 1 ? std::atoi(argv[1]) : 32);
  const size_t shared = argc > 2 ? std::atoi(argv[2]) : 0;
  const char* how = argc > 3 ? argv[3] : "plain";
  int* out = nullptr;
  cudaMalloc(&out, sizeof *out);
  for (int i = 0; i < 3; ++i) {
    if (std::strcmp(how, "ex") == 0) {
      const cudaLaunchConfig_t config = {dim3(1), block, shared};
      cudaLaunchKernelEx(&config, mark, out);
    } else if (std::strcmp(how, "cooperative") == 0) {
      void* arguments[] = {&out};
      cudaLaunchCooperativeKernel((void*)mark, dim3(1), block, arguments, shared);
    } else {
      mark<<<1, block, shared>>>(out);
    }
  }
  const int launch = cudaGetLastError();
  const int synchronize = cudaDeviceSynchronize();
  int value = 0;
  cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
  std::printf("launch %d synchronize %d value %d\n", launch, synchronize, value);
}
