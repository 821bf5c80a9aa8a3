#include <cuda_bf16.h>
__global__ void k(__nv_bfloat16*p){ atomicAdd(p,p[1]); }
