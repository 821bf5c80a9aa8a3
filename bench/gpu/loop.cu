// Compiled twice, with and without the guard, and with LOOP as the function's name.
static __global__ void empty() {}

bool LOOP(int launches) {
  for (int i = 0; i < launches; ++i) {
    empty<<<1, 1>>>();
  }
  return cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
}
