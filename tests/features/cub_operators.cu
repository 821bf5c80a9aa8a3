#include <cub/thread/thread_operators.cuh>
cub::Sum sum;
