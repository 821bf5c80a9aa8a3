// An nvcc that does nothing, so that what a wrapper adds to it can be timed.

#include <cstdio>
#include <cstring>

int main(int argc, char** argv) {
  if (argc == 2 && std::strcmp(argv[1], "--version") == 0) {
    std::puts("Cuda compilation tools, release 13.2, V13.2.51");
  }
  return 0;
}
