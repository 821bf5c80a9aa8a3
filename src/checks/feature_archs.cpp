#include "feature_findings.hpp"

// What is said when a feature needs another arch.
namespace safe_nvcc {
namespace {

std::string guard_for(Arch arch) {
  const int number = arch.capability.number;
  switch (arch.suffix) {
    case Suffix::specific:
      return cat("#ifdef __CUDA_ARCH_FEAT_SM", number, "_ALL");
    case Suffix::family:
      return cat("#if __CUDA_ARCH_FAMILY_SPECIFIC__ == ", number * 10);
    default:
      return cat("#if __CUDA_ARCH__ >= ", number * 10);
  }
}

/// "sm_61 or newer", "sm_120a or sm_120f"
std::string archs_that_have(const FeatureRule& feature, const Toolkit& toolkit) {
  if (feature.only_archs.empty()) {
    return cat(sm_name({feature.min_arch_in(toolkit.version).value_or(Capability{})}), " or newer");
  }
  std::vector<Arch> built = feature.only_archs;
  std::erase_if(built, [&](Arch arch) { return !toolkit.builds(arch); });
  return or_list(map_each(built.empty() ? feature.only_archs : built, sm_name));
}

}  // namespace

/// `-arch` would bring PTX of the plain arch along.
std::string flags_for(Arch arch) {
  return arch.is_plain() ? cat("-arch=", sm_name(arch))
                         : cat("-gencode arch=", compute_name(arch), ",code=", sm_name(arch));
}

Finding FeatureJudge::arch_finding(const MissingFeature& missing) const {
  const FeatureRule& feature = *missing.feature;
  const Toolkit& toolkit = context_.machine.toolkit;
  const std::string needed = archs_that_have(feature, toolkit);
  const std::string built = and_list(map_each(missing.archs, sm_name));
  if (!feature.silently.empty()) {
    const std::string newer =
        feature.any_arch_since ? cat(", or use CUDA ", *feature.any_arch_since, " or newer") : "";
    return {feature.code, Severity::warning,
            cat(what_is_used(missing), ", which needs ", needed, "; for ", built, ", ", feature.silently),
            arch_fix(missing) + newer};
  }
  const auto origin = suffixed_origin_of(missing.archs.front());
  if (missing.archs.size() == 1 && origin && lack(feature, *origin) == Lack::none) {
    return {"feature-needs-arch", Severity::error,
            cat(what_is_used(missing), ", and -arch=", sm_name(*origin), " also builds PTX for plain ", built,
                ", which lacks it"),
            cat("write ", flags_for(*origin), " in place of -arch=", sm_name(*origin))};
  }
  std::string fix = arch_fix(missing);
  if (feature.any_arch_since) {
    fix += cat("; CUDA ", *feature.any_arch_since, " and newer emulate it on older archs");
  }
  return {"feature-needs-arch", Severity::error,
          cat(what_is_used(missing), ", and so needs ", needed, ", but is built for ", built), fix};
}

/// The arch to suggest: one for the same GPU, one that is built already, a target's, or the lowest.
std::optional<Arch> FeatureJudge::best_arch_for(const MissingFeature& missing) const {
  std::vector<Arch> able = context_.machine.toolkit.archs;
  std::erase_if(able, [&](Arch arch) { return lack(*missing.feature, arch) == Lack::arch; });
  std::vector<Capability> wanted{missing.archs.front().capability};
  if (!missing.feature->only_archs.empty()) {
    extend(wanted, map_each(archs_, [](Arch arch) { return arch.capability; }));
  }
  extend(wanted, map_each(context_.machine.targets.gpus, [](const Gpu& gpu) { return gpu.capability; }));
  for (const Capability capability : wanted) {
    if (const Arch* arch = find_first(able, [&](Arch each) { return each.capability == capability; })) {
      return *arch;
    }
  }
  return able.empty() ? std::nullopt : std::optional(able.front());
}

std::string FeatureJudge::arch_fix(const MissingFeature& missing) const {
  const FeatureRule& feature = *missing.feature;
  const std::string built = and_list(map_each(missing.archs, sm_name));
  const Arch lowest = feature.only_archs.empty()
                          ? Arch{feature.min_arch_in(setting_.toolkit).value_or(Capability{})}
                          : feature.only_archs.front();
  const auto best = best_arch_for(missing);
  const std::string guard = cat("put it under ", guard_for(best && !lowest.is_plain() ? *best : lowest),
                                feature.instead.empty() ? "" : cat(" and elsewhere ", feature.instead));
  const Gpu* unable = find_first(context_.machine.targets.gpus, [&](const Gpu& gpu) {
    return lowest.is_plain()
               ? gpu.capability < lowest.capability
               : !any_is(feature.only_archs, [&](Arch arch) { return arch.capability == gpu.capability; });
  });
  if (unable != nullptr && !context_.machine.targets.detected) {
    return cat(*unable, " lacks it too: ", guard);
  }
  const std::string caveat = unable == nullptr ? "" : cat(" (which ", *unable, " cannot run)");
  if (!best) {
    const auto toolkits = toolkits_for(context_.rules, lowest);
    const std::string newer =
        toolkits && toolkits->since ? cat("CUDA ", *toolkits->since, " or newer") : "a newer toolkit";
    return cat("build with ", newer, " and ", flags_for(lowest), caveat, ", or ", guard);
  }
  const bool is_built = any_is(archs_, [&](Arch arch) { return lack(feature, arch) == Lack::none; }) &&
                        (best->is_plain() || holds(archs_, *best));
  return cat(is_built ? cat("remove ", built, " from this file's arch flags")
                      : cat("build with ", flags_for(*best), " in place of ", built),
             caveat, ", or ", guard);
}

}  // namespace safe_nvcc
