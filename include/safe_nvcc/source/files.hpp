#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "safe_nvcc/cuda/version.hpp"
#include "safe_nvcc/support/text.hpp"

namespace safe_nvcc::source {

// docs/source-checks.md states these.
inline constexpr std::size_t max_text_bytes = std::size_t{8} << 20;  ///< A source with its headers.
inline constexpr std::size_t max_files = 500;
inline constexpr std::size_t max_expanded_tokens = std::size_t{2} << 20;
inline constexpr std::size_t max_nesting = 200;  ///< Of includes, macro arguments and expressions.

/// Ends a scan that is past a limit, or has lost its way.
struct Unscannable {};

/// What a command tells the preprocessor.
struct Setup {
  CudaVersion toolkit;
  Strings defines{};  ///< "NAME" or "NAME=VALUE"
  Strings undefines{};
  Strings include_folders{};
  Strings system_folders{};
  Strings pre_includes{};
  bool relocatable = false;
  bool hides_macros = false;  ///< It has options that may define more than the above.
};

/// The text of a regular file, or nothing if it is missing or over `limit` bytes.
using ReadText = std::function<std::optional<std::string>(const std::string& path, std::size_t limit)>;

struct File {
  std::string path;
  std::string text;  ///< Without a byte-order mark, and with "\n" for every line ending.
};

struct Included {
  enum class Kind : std::uint8_t {
    own,       ///< The project's: `file` is set.
    standard,  ///< Of the system or the toolkit, which define macros under known prefixes only.
    opaque,    ///< A library's, or not there yet: it may define anything.
  };

  Kind kind = Kind::standard;
  const File* file = nullptr;
};

/// A source and the project's own headers, each read once for all passes.
class Files {
 public:
  Files(Setup setup, ReadText read) : setup_(std::move(setup)), read_(std::move(read)) {}

  [[nodiscard]] const Setup& setup() const { return setup_; }

  /// Null if it is missing or too large. Throws Unscannable for a binary file, or past a limit.
  const File* open(const std::string& path);

  /// What `#include "name"` or `#include <name>` in the file at `from` stands for.
  Included find(std::string_view name, bool quoted, std::string_view from);

 private:
  bool is_system_folder(const std::string& folder);

  Setup setup_;
  ReadText read_;
  std::map<std::string, std::optional<File>> files_;
  std::map<std::string, bool> system_folders_;
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace safe_nvcc::source
