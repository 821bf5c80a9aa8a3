void f(double*d){ cudaSetDoubleForDevice(d); }
