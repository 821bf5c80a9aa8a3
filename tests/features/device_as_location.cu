void f(void*p){ cudaMemAdvise(p,4,cudaMemAdviseSetReadMostly,
  0); }
