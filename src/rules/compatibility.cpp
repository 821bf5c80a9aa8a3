#include "safe_nvcc/rules/compatibility.hpp"

#include "safe_nvcc/rules/archs.hpp"
#include "safe_nvcc/rules/drivers.hpp"
#include "safe_nvcc/support/lists.hpp"

namespace safe_nvcc {

bool fits_gpu(const Rules& rules, Image image, Capability gpu) {
  const Capability built = image.arch.capability;
  if (image.kind == ImageKind::lto || built > gpu) {
    return false;
  }
  if (built == gpu || (image.kind == ImageKind::ptx && image.arch.is_plain())) {
    return true;
  }
  const ArchRule* rule = find_arch(rules, gpu);
  if (rule != nullptr && find_arch(rules, built) != nullptr) {
    return holds(image.kind == ImageKind::sass ? rule->runs_sass : rule->runs_suffixed_ptx, image.arch);
  }
  // For an arch that the rules lack, the programming guide's general rule.
  return built.major_part() == gpu.major_part() && image.arch.suffix != Suffix::specific;
}

Verdict judge(const Rules& rules, std::span<const BuiltImage> images, Capability gpu,
              const std::optional<Driver>& driver) {
  const DriverRule* branch = driver ? find_driver(rules, *driver) : nullptr;
  Verdict best;
  for (const BuiltImage& built : images) {
    if (!fits_gpu(rules, built.image, gpu)) {
      continue;
    }
    const bool readable = branch == nullptr || !built.ptx_version || *built.ptx_version <= branch->ptx;
    const Fit fit = built.image.kind == ImageKind::sass ? Fit::native
                    : readable                          ? Fit::jit
                                                        : Fit::ptx_too_new;
    if (fit < best.fit || (fit == best.fit && built.image.arch > best.chosen->image.arch)) {
      best = {fit, built};
    }
  }
  return best;
}

bool can_serve(const Rules& rules, const Toolkit& toolkit, Capability gpu) {
  return toolkit.newest_virtual_arch_up_to(gpu) || native_arch(rules, toolkit, gpu);
}

std::optional<Arch> native_arch(const Rules& rules, const Toolkit& toolkit, Capability gpu) {
  std::optional<Arch> newest;
  for (const Arch arch : toolkit.archs) {
    if (arch.is_plain() && fits_gpu(rules, {ImageKind::sass, arch}, gpu)) {
      newest = arch;
    }
  }
  return newest;
}

bool driver_starts(const Rules& rules, const Driver& driver, const Toolkit& toolkit) {
  const auto newest = newest_cuda_of(rules, driver);
  if (!newest || *newest >= toolkit.version) {
    return true;
  }
  return toolkit.minor_compat_driver && !is_older_than(rules, driver, *toolkit.minor_compat_driver);
}

}  // namespace safe_nvcc
