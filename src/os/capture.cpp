#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "child.hpp"

namespace safe_nvcc::os {
namespace {

constexpr std::size_t most_captured = 16U << 20U;

void redirect_to_null(int descriptor) {
  const int null = ::open("/dev/null", O_RDWR);
  if (null != descriptor) {
    ::dup2(null, descriptor);
    ::close(null);
  }
}

/// Reads until the child ends. The end of the pipe does not tell: a daemon may hold it open.
Captured collect_from(pid_t child, Channel channel, std::chrono::milliseconds time_limit) {
  channel.writer = Descriptor();
  const auto deadline = std::chrono::steady_clock::now() + time_limit;
  Captured captured;
  std::string buffer(1U << 16U, '\0');
  std::optional<Ending> ending;
  for (pollfd input{channel.reader.number(), POLLIN, 0}; std::chrono::steady_clock::now() < deadline;) {
    if (::poll(&input, 1, ending ? 0 : input.fd < 0 ? 1 : 20) > 0) {
      const std::string_view bytes = channel.reader.read(buffer);
      captured.output += bytes.substr(0, most_captured - captured.output.size());
      if (!bytes.empty()) {
        continue;
      }
      input.fd = -1;
    }
    if (ending) {
      break;
    }
    if (int status = 0; ::waitpid(child, &status, WNOHANG) == child) {
      ending = ending_from(status);
    }
  }
  if (!ending) {
    ::kill(child, SIGKILL);  // Not waited for: a process stuck in a driver may never die.
  }
  captured.ending = ending.value_or(Ending{.timed_out = true});
  return captured;
}

}  // namespace

Captured capture(const Program& program, std::chrono::milliseconds time_limit) {
  Channel channel = Channel::pipe();
  pid_t child = 0;
  try {
    child = start_child(program, [&] {
      ::dup2(channel.writer.number(), STDOUT_FILENO);
      ::dup2(channel.writer.number(), STDERR_FILENO);
      redirect_to_null(STDIN_FILENO);
    });
  } catch (const std::system_error& error) {
    return {{127}, error.what()};
  }
  return collect_from(child, std::move(channel), time_limit);
}

Captured run_isolated(const std::function<void(const Send& send)>& work,
                      std::chrono::milliseconds time_limit) {
  Channel channel = Channel::pipe();
  ::signal(SIGCHLD, SIG_DFL);
  const pid_t child = ::fork();
  if (child < 0) {
    throw_errno("cannot fork");
  }
  if (child > 0) {
    return collect_from(child, std::move(channel), time_limit);
  }
  die_with_parent();
  // A child that cannot be killed must not keep the build's pipes open.
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    redirect_to_null(standard);
  }
  try {
    work([&](std::string_view bytes) { channel.writer.write(bytes); });
  } catch (...) {
    ::_exit(1);
  }
  ::_exit(0);
}

}  // namespace safe_nvcc::os
