#pragma once

#include <optional>

#include "safe_nvcc/support/text.hpp"

// nvcc splits these options at commas, and then hands them to a shell. Both functions give nothing
// for a word that no toolkit would pass on intact.
namespace safe_nvcc {

/// The `-Xcompiler` option that gives the host compiler exactly `words`.
std::optional<Strings> host_compiler_option(const Strings& words);

/// The `-Xlinker` option that gives the linker exactly `words`.
std::optional<Strings> host_linker_option(const Strings& words);

}  // namespace safe_nvcc
