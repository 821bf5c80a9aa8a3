void f(cudaDeviceProp*p){ cudaGetDeviceProperties_v2(p,0); }
