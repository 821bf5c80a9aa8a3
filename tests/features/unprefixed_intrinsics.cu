__global__ void k(int*p){ *p=mul24(p[0],p[1]); }
