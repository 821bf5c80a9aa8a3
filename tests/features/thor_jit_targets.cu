#include <cuda.h>
int f(){ return CU_TARGET_COMPUTE_101; }
