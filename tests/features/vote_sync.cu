__global__ void k(int*p){ *p=__ballot_sync(~0u,*p); }
