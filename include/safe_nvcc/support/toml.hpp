#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "safe_nvcc/support/text.hpp"

namespace safe_nvcc {

/// One `key = value` of a TOML document.
struct TomlEntry {
  Strings path;    ///< The tables around the key, then the key.
  Strings values;  ///< One for a scalar. Numbers keep their spelling, so 570.10 is not 570.1.
  int line = 0;
};

/// Every value in the document, in order. Throws UsageError, naming `file` and the line.
std::vector<TomlEntry> read_toml(std::string_view text, const std::string& file);

}  // namespace safe_nvcc
