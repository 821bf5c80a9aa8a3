// Squares some numbers on the GPU. Exits 0 if they come back right.
#include <cstdio>

__global__ void square(int* values) {
  values[threadIdx.x] *= values[threadIdx.x];
}

int main() {
  int values[] = {1, 2, 3, 4};
  int* on_gpu = nullptr;
  cudaMalloc(&on_gpu, sizeof values);
  cudaMemcpy(on_gpu, values, sizeof values, cudaMemcpyHostToDevice);
  square<<<1, 4>>>(on_gpu);
  const cudaError_t error = cudaGetLastError();
  cudaMemcpy(values, on_gpu, sizeof values, cudaMemcpyDeviceToHost);
  std::printf("%d %d %d %d (%s)\n", values[0], values[1], values[2], values[3], cudaGetErrorString(error));
  return values[3] == 16 ? 0 : 1;
}
