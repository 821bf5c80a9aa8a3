void f(cudaMemcpy3DBatchOp*o,size_t*i){ cudaMemcpy3DBatchAsync(1,o,i,0,0); }
