#include <cuda.h>
void f(CUgraphExec e,CUgraph g){ cuGraphInstantiate(&e,g,0,0,0); }
