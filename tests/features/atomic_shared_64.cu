__global__ void k(unsigned long long*p){ __shared__ unsigned long long s; *p=atomicAdd(&s,1ull); }
