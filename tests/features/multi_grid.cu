#include <cooperative_groups.h>
__global__ void k(int*p,cooperative_groups::multi_grid_group*g){ *p=sizeof(*g); }
