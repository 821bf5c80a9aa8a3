void f(cudaGraph_t g,cudaGraphNode_t*n,size_t*s){ cudaGraphGetEdges(g,n,n,s); }
