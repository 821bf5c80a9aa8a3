#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "safe_nvcc/cuda/host_setup.hpp"
#include "safe_nvcc/probe/cache.hpp"

namespace safe_nvcc {

/// How long to trust an answer that came through a script or a launcher, behind which things may change.
inline constexpr std::chrono::seconds indirect_answer_lifetime{60};

/// Runs the compiler, and gives "gcc 12.2". Empty if it is of no known family, or cannot preprocess C++.
Cache::Entry ask_compiler(const os::Path& compiler);
std::optional<HostCompiler> unpack_compiler(std::string_view answer, std::string_view ccbin);

/// A cache key for that answer.
std::string compiler_identity(const os::Path& compiler);

/// The working C++ compilers on PATH, and in the folders where distributions keep further ones.
std::vector<HostCompiler> find_host_compilers(const Cache& cache);

}  // namespace safe_nvcc
