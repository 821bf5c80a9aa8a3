#include "safe_nvcc/os/console.hpp"

#include <unistd.h>

#include "safe_nvcc/os/environment.hpp"

namespace safe_nvcc::os {

void print(Stream stream, std::string_view text) {
  write_all(static_cast<int>(stream), text);
}

bool is_terminal(Stream stream) {
  return ::isatty(static_cast<int>(stream)) == 1;
}

bool wants_colour(Stream stream) {
  return is_terminal(stream) && variable("NO_COLOR").value_or("").empty() && variable("TERM") != "dumb";
}

}  // namespace safe_nvcc::os
