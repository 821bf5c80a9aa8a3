/* Written by safe-nvcc. Stands for a header that this toolkit no longer has. */
#pragma GCC system_header
#if __has_include_next(<OLD_HEADER>)
#include_next <OLD_HEADER>
#else
#include <NEW_HEADER>
#endif
