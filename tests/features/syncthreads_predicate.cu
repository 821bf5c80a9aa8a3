__global__ void k(int*p){ *p=__syncthreads_count(*p); }
