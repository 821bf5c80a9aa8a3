#pragma once

#include <cstdint>
#include <string>

#include "safe_nvcc/cuda/finding.hpp"

namespace safe_nvcc {

enum class Format : std::uint8_t { text, json, github };

/// Whole lines, with users' text escaped as the format needs.
std::string render_finding(const Finding& finding, Format format, bool colour = false);

}  // namespace safe_nvcc
