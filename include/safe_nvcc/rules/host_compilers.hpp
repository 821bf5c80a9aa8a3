#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "safe_nvcc/cuda/host_setup.hpp"
#include "safe_nvcc/rules/rules.hpp"

namespace safe_nvcc {

/// A `host_compilers` row of `rules/host_compilers.toml`.
struct HostCompilersRule {
  static constexpr std::string_view table_name = "host_compilers";
  static HostCompilersRule from_row(const Row& row);
  [[nodiscard]] CudaVersion sort_key() const { return toolkit; }

  CudaVersion toolkit;
  CompilerLimits limits;
};

/// A `compiler_package` row of `rules/host_compilers.toml`.
struct CompilerPackageRule {
  static constexpr std::string_view table_name = "compiler_package";
  static CompilerPackageRule from_row(const Row& row);

  std::string system;
  std::string command;  ///< `{}` stands for gcc's version.
};

/// What the rules say a toolkit takes, overruled by what its header enforces.
CompilerLimits accepted_compilers(const Rules& rules, CudaVersion toolkit, const CompilerLimits& header = {});

/// The installed compiler to use with a toolkit: the newest gcc that fits, else the newest clang.
std::optional<HostCompiler> best_host_compiler(const Rules& rules, CudaVersion toolkit,
                                               const HostSetup& host);

/// "install g++ 11 (apt install g++-11)", for the newest gcc that the toolkit takes.
std::string install_advice(const Rules& rules, CudaVersion toolkit, const HostSetup& host);

/// The first toolkit after `toolkit` that takes the compiler, if the rules know one.
std::optional<CudaVersion> next_toolkit_taking(const Rules& rules, CudaVersion toolkit,
                                               const HostCompiler& compiler);

}  // namespace safe_nvcc
