// Prints what the runtime says of kernels with many registers: name, registers, static shared bytes,
// largest block, and the errors of launching that block and one warp more.
#include <cstdio>

template <int N>
__device__ void churn(float* p) {
  float v[N];
#pragma unroll
  for (int i = 0; i < N; ++i)
    v[i] = p[i * 1024 + threadIdx.x];
  for (int round = 0; round < p[0]; ++round) {
#pragma unroll
    for (int i = 0; i < N; ++i)
      v[i] = v[i] * v[(i + 7) % N] + 1;
  }
#pragma unroll
  for (int i = 0; i < N; ++i)
    p[i * 1024 + threadIdx.x] = v[i];
}

extern "C" {
__global__ void few(float* p) {
  churn<4>(p);
}
__global__ void some(float* p) {
  churn<66>(p);
}
__global__ void many(float* p) {
  churn<100>(p);
}
__global__ void most(float* p) {
  churn<170>(p);
}
__global__ void __launch_bounds__(96) bounded(float* p) {
  __shared__ float tile[300];
  tile[threadIdx.x] = p[threadIdx.x];
  __syncthreads();
  p[threadIdx.x] = tile[int(p[1])];
}
}

void describe(const char* name, void (*kernel)(float*), float* data) {
  cudaFuncAttributes found = {};
  cudaFuncGetAttributes(&found, kernel);
  kernel<<<1, found.maxThreadsPerBlock>>>(data);
  const int at_limit = cudaGetLastError();
  kernel<<<1, found.maxThreadsPerBlock + 32>>>(data);
  std::printf("%s %d %zu %d %d %d\n", name, found.numRegs, found.sharedSizeBytes, found.maxThreadsPerBlock,
              at_limit, int(cudaGetLastError()));
}

int main() {
  float* data = nullptr;
  cudaMalloc(&data, 1 << 20);
  cudaMemset(data, 0, 1 << 20);
  describe("few", few, data);
  describe("some", some, data);
  describe("many", many, data);
  describe("most", most, data);
  describe("bounded", bounded, data);
}
