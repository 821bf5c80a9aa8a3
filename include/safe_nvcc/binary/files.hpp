#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>

#include "safe_nvcc/binary/bytes.hpp"

// The reader's only dealings with the file system.
namespace safe_nvcc {

enum class Holding : std::uint8_t {
  keep_open,
  reopen,  ///< For each read: a thin archive may have more members than we may have descriptors.
};

/// A regular file. Throws BadBinary, saying why not.
Bytes open_bytes(const std::filesystem::path& path, const std::string& name, Holding holding);

/// The same for every path that leads to one file.
std::string identity_of(const std::filesystem::path& path);

/// Where the members of a wheel are unpacked: memory for the first few, then one nameless file.
class Spool {
 public:
  /// Fills all of its argument with the next bytes, or throws.
  using Fill = std::function<void(std::span<char>)>;

  Bytes add(std::uint64_t size, const std::string& name, const Fill& fill);

  /// `rewind(mark)` gives up all that was added after `mark()`.
  struct Mark {
    std::uint64_t in_memory = 0;
    std::uint64_t in_file = 0;
  };
  [[nodiscard]] Mark mark() const { return used_; }
  void rewind(Mark mark) { used_ = mark; }

 private:
  class Source;

  std::shared_ptr<Source> file_;
  Mark used_;
};

}  // namespace safe_nvcc
