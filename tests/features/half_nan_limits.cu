#include <cuda_fp16.h>
__global__ void k(__half*p){ *p=__hmax_nan(p[0],p[1]); }
