#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "safe_nvcc/binary/elf.hpp"
#include "safe_nvcc/binary/files.hpp"
#include "safe_nvcc/binary/gpu_file.hpp"

// The walk over a file that finds its fat binaries. Each format has a file of its own.
namespace safe_nvcc {

/// Where some bytes are, within the file that was asked about.
struct Nesting {
  std::string member{};
  int depth = 0;
  std::optional<std::filesystem::path> folder{};  ///< Of bytes that are a file on disk.

  [[nodiscard]] Nesting inner(std::string_view name) const;
};

/// "libk.a(k.o)"
std::string member_name(std::string_view outer, std::string_view member);

struct Scan {
  Allowance allowance;
  std::vector<FatBinary> found{};
  std::size_t objects = 0;
  Spool spool{};
  std::set<std::string> thin_members{};  ///< Those that are done, so that no file is read over and over.

  /// Adds to the object that was started last, unless the fat binary is empty.
  void add(FatBinary fat_binary, const Nesting& nesting);
};

enum class FileFormat : std::uint8_t { other, elf, archive, zip, fat_binary, ptx, windows };

/// How many bytes `format_of` likes to see. PTX may start with a long comment.
std::uint64_t head_size(std::string_view name);
FileFormat format_of(std::string_view head);

void scan_any(Scan& scan, const Bytes& bytes, const Nesting& nesting);
void scan_host_code(Scan& scan, Elf& elf, const Nesting& nesting);
void scan_archive(Scan& scan, const Bytes& bytes, const Nesting& nesting);
void scan_zip(Scan& scan, const Bytes& bytes, const Nesting& nesting);

inline constexpr std::string_view container_magic = "\x50\xed\x55\xba";
inline constexpr std::string_view archive_magic = "!<arch>\n";
inline constexpr std::string_view thin_archive_magic = "!<thin>\n";

/// The containers that fill `bytes`, with only zeros between them.
std::vector<FatBinary> read_containers(const Bytes& bytes, Allowance& allowance);
/// Those anywhere in `bytes`, found by reading all of it.
std::vector<FatBinary> search_for_containers(const Bytes& bytes, Allowance& allowance);

}  // namespace safe_nvcc
