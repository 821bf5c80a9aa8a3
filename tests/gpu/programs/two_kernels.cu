// Built twice, with and without -DSECOND. Prints the error that launching each object's kernel gives.
#include <cstdio>

int launch_second();

#ifdef SECOND
__global__ void second_kernel() {}

int launch_second() {
  second_kernel<<<1, 1>>>();
  return cudaGetLastError();
}
#else
__global__ void first_kernel() {}

int main() {
  first_kernel<<<1, 1>>>();
  const int first = cudaGetLastError();
  std::printf("%d %d\n", first, launch_second());
}
#endif
