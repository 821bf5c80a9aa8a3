#pragma once

#include <string>
#include <vector>

// The machine that both stand-ins pretend to be, as README.md describes.
#pragma GCC visibility push(hidden)
namespace stand_in {

struct Gpu {
  int index = 0;
  int major = 0;
  int minor = 0;
  std::string name;

  [[nodiscard]] std::string uuid() const;
  /// `name`'s value, if STAND_IN_BAD_GPU lets it apply to this GPU.
  [[nodiscard]] std::string trouble(const char* variable) const;
  [[nodiscard]] int free_megabytes() const;
};

std::string setting(const char* name, const char* otherwise = "");
std::vector<std::string> split(const std::string& text);
const std::vector<Gpu>& gpus();

/// "12.4" as `scale` * 12 + 4 * `scale` / 100, the driver's way of numbering with a scale of 1000.
int version_number(const std::string& text, int scale);

/// Every function starts here. It logs, hangs or crashes as asked, and returns the error to fail with.
int enter(const std::string& function);

/// The GPU of libcuda's current context, or null.
const Gpu*& current_gpu();

}  // namespace stand_in
#pragma GCC visibility pop

/// Returns from the calling function if it is set up to fail.
#define STAND_IN_ENTER(Result)                       \
  if (const int error = stand_in::enter(__func__)) { \
    return static_cast<Result>(error);               \
  }
