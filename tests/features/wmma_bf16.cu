#include <mma.h>
#include <cuda_bf16.h>
__global__ void k(int*p){ using namespace nvcuda::wmma; fragment<matrix_a,16,16,16,__nv_bfloat16,row_major> a{}; fragment<matrix_b,16,16,16,__nv_bfloat16,col_major> b{}; fragment<accumulator,16,16,16,float> c{}; mma_sync(c,a,b,c); *p=c.x[0]; }
