#include <cuda.h>
void f(CUcontext*c){ cuCtxCreate(c,0,0); }
