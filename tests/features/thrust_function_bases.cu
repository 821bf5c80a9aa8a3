#include <thrust/functional.h>
struct F : thrust::unary_function<int,int> {};
