#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "safe_nvcc/cmdline/command.hpp"
#include "safe_nvcc/cuda/image.hpp"
#include "safe_nvcc/cuda/machine.hpp"

namespace safe_nvcc {

/// One `-gencode`, or the `-arch` that wins with its `-code`s.
struct ArchRequest {
  enum class Form : std::uint8_t {
    malformed,  ///< nvcc cannot read it.
    shorthand,  ///< `-arch=sm_80`; `codes` holds just that name.
    pairs,      ///< `-gencode`, or `-arch` with `-code`.
    all,
    all_major,
    native,
    automatic,  ///< Our `auto`.
  };

  Form form = Form::malformed;
  bool is_gencode = false;
  std::vector<std::size_t> items;  ///< Its positions in `Command::items`.
  Arch from;                       ///< The virtual arch.
  std::vector<Image> codes;
};

/// In the order in which nvcc takes them: `-arch` first.
std::vector<ArchRequest> arch_requests(const Command& command);

/// What a well-formed request stands for. `local_gpus` is looked at for `native` alone.
std::vector<Gencode> expand(const ArchRequest& request, const Job& job, const Machine& machine);

/// All that the arch flags ask for, or the toolkit's default if there are none. Nothing if nvcc
/// would not take their spelling or their archs.
std::optional<std::vector<Gencode>> gencodes_of(const Command& command, const Machine& machine);

/// The images that the command builds, sorted, each once. Empty if it builds no GPU code.
std::vector<Image> images_of(const Command& command, const Machine& machine);

/// One `-gencode` for each image: the form that needs no quoting in any toolkit or file.
Strings gencode_words(const std::vector<Gencode>& gencodes);

}  // namespace safe_nvcc
