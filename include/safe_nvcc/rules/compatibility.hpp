#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "safe_nvcc/cuda/image.hpp"
#include "safe_nvcc/cuda/machine.hpp"
#include "safe_nvcc/rules/rules.hpp"

// The one answer to "does this code run on this GPU and driver".
namespace safe_nvcc {

/// An image, with what the driver will look at.
struct BuiltImage {
  Image image;
  std::optional<PtxVersion> ptx_version{};  ///< For PTX, if known.
};

enum class Fit : std::uint8_t {
  native,       ///< Machine code runs as it is.
  jit,          ///< The driver compiles PTX.
  ptx_too_new,  ///< PTX fits the GPU, but the driver cannot read it.
  no_image,
};

struct Verdict {
  Fit fit = Fit::no_image;
  std::optional<BuiltImage> chosen;  ///< The image that the driver picks.

  [[nodiscard]] bool runs() const { return fit == Fit::native || fit == Fit::jit; }
};

/// Whether the GPU could run `image` under a new enough driver. LTO code runs nowhere until linked.
bool fits_gpu(const Rules& rules, Image image, Capability gpu);

/// What the driver does with the images of one fat binary. An unknown driver reads any PTX.
Verdict judge(const Rules& rules, std::span<const BuiltImage> images, Capability gpu,
              const std::optional<Driver>& driver);

/// Whether the toolkit can build anything that runs on the GPU.
bool can_serve(const Rules& rules, const Toolkit& toolkit, Capability gpu);

/// The newest plain arch of the toolkit whose machine code runs on the GPU.
std::optional<Arch> native_arch(const Rules& rules, const Toolkit& toolkit, Capability gpu);

/// Whether programs from the toolkit start at all, counting minor-version compatibility.
/// True if that is not known.
bool driver_starts(const Rules& rules, const Driver& driver, const Toolkit& toolkit);

}  // namespace safe_nvcc
