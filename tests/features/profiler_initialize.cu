int f(){ return cudaCSV; }
