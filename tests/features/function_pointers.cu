__global__ void k(int*p,int(*f)()){ *p=f(); }
