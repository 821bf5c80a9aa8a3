#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "safe_nvcc/os/files.hpp"
#include "safe_nvcc/support/text.hpp"

namespace safe_nvcc::os {

/// A program to run. No shell is involved, and `file` is its argv[0].
struct Program {
  Path file;
  Strings arguments{};
  std::map<std::string, std::optional<std::string>> environment{};  ///< Changes; no value unsets.
};

struct Ending {
  int status = 0;
  int signal = 0;  ///< What killed it, or 0.
  bool timed_out = false;
  bool interrupted = false;  ///< It was told to stop, however it then ended.

  [[nodiscard]] bool succeeded() const { return status == 0 && signal == 0 && !timed_out; }
};

struct Captured {
  Ending ending;
  std::string output;
};

/// Runs a helper with no input, and returns the first 16 MB of its stdout and stderr together.
/// One that cannot be started has status 127.
Captured capture(const Program& program, std::chrono::milliseconds time_limit);

/// Runs `work` in a forked child, where a hang or a crash cannot hurt us. The output is what it
/// passed to `send` before it ended; what it prints is dropped.
using Send = std::function<void(std::string_view)>;
Captured run_isolated(const std::function<void(const Send& send)>& work,
                      std::chrono::milliseconds time_limit);

/// Runs a program as if it were this one: it gets our input, descriptors and signals. Its stderr
/// goes to `on_output` as it comes, through a terminal if ours is one, so colours stay. If our
/// stdout and stderr are one file, its stdout comes along to keep their order.
/// Throws std::system_error if it cannot be started.
Ending supervise(const Program& program, const std::function<void(std::string_view)>& on_output);

/// Becomes `program`. Throws std::system_error if that fails.
[[noreturn]] void become(const Program& program);

/// The exit status that stands for `ending`. If that was a signal, we die of it here.
int end_like(const Ending& ending);

}  // namespace safe_nvcc::os
