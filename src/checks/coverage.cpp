#include <map>

#include "arch_edits.hpp"
#include "safe_nvcc/rules/archs.hpp"
#include "safe_nvcc/rules/compatibility.hpp"
#include "safe_nvcc/rules/drivers.hpp"
#include "safe_nvcc/rules/toolkits.hpp"

namespace safe_nvcc {
namespace {

/// Why a target would get no kernel.
enum class Gap : std::uint8_t { toolkit, below_code, above_code, ptx_too_new };

/// Targets that lack code for one reason, and that one decision covers.
struct GapGroup {
  std::vector<Gpu> gpus;
  Gencodes cure;
};

class CoverageCheck {
 public:
  CoverageCheck(const Command& command, const Context& context, Gencodes gencodes)
      : command_(command),
        job_(command.job),
        context_(context),
        rules_(context.rules),
        toolkit_(context.machine.toolkit),
        gencodes_(std::move(gencodes)),
        names_archs_(!arch_requests(command).empty()) {}

  Diagnoses run() {
    for (const Gpu& gpu : context_.machine.targets.gpus) {
      const Verdict verdict = judge(rules_, images(), gpu.capability, driver_of(gpu));
      if (!verdict.runs()) {
        record(gpu, verdict);
      }
    }
    Diagnoses diagnoses;
    for (const auto& [key, group] : groups_) {
      if (Diagnosis diagnosis = diagnose(key.first, key.second, group); applies(diagnosis)) {
        diagnoses.push_back(std::move(diagnosis));
      }
    }
    return diagnoses;
  }

 private:
  /// A link gets the additions that the same flags got when compiling. But what runs depends on its
  /// inputs, which were judged when they were built, and whose PTX the driver can link afresh.
  [[nodiscard]] bool applies(const Diagnosis& diagnosis) const {
    if (job_.compiles_cuda()) {
      return true;
    }
    return diagnosis.repair ? names_archs_ || is_relocatable()
                            : is_relocatable() && !context_.link_inputs->relocatable;
  }

  [[nodiscard]] bool is_relocatable() const {
    return job_.relocatable || command_.has("device-link") ||
           (job_.links_device && context_.link_inputs->relocatable);
  }

  [[nodiscard]] std::vector<BuiltImage> images() const {
    std::vector<BuiltImage> built;
    const auto images = job_.allows_one_arch()
                            ? images_of(command_, context_.machine)
                            : map_each(gencodes_, [](const Gencode& each) { return each.image; });
    built.reserve(images.size());
    for (const Image image : images) {
      // The link decides what becomes of LTO code; like PTX, it serves any later arch.
      built.push_back(image.kind == ImageKind::lto ? BuiltImage{{ImageKind::ptx, image.arch}}
                                                   : BuiltImage{image, toolkit_.ptx});
    }
    return built;
  }

  /// The driver that limits this GPU's PTX, if any does.
  [[nodiscard]] std::optional<Driver> driver_of(const Gpu& gpu) const {
    const Targets& targets = context_.machine.targets;
    if (!targets.driver || !driver_starts(rules_, *targets.driver, toolkit_)) {
      return std::nullopt;  // That has a finding of its own.
    }
    // The oldest driver of several machines cannot be on one whose GPU came later.
    const auto first = targets.gpus.size() > 1 ? toolkits_for(rules_, {gpu.capability}) : std::nullopt;
    const auto newest = newest_cuda_of(rules_, *targets.driver);
    return first && newest && first->since > newest && !targets.detected ? Driver{{}, first->since}
                                                                         : targets.driver;
  }

  /// The virtual arch whose code the GPU would have got, had the command named it.
  [[nodiscard]] Arch source_for(const Gpu& gpu, const Verdict& verdict) const {
    if (verdict.chosen) {
      return verdict.chosen->image.arch;
    }
    const auto rank = [](Arch arch) { return std::pair(arch.capability, arch.is_plain()); };
    Arch best;
    for (const Gencode& gencode : gencodes_) {
      if (gencode.from.capability <= gpu.capability && rank(gencode.from) > rank(best)) {
        best = gencode.from;
      }
    }
    return best;
  }

  [[nodiscard]] bool runs_in_lockstep(Capability capability) const {
    const ArchRule* rule = find_arch(rules_, capability);
    return rule != nullptr && rule->lockstep_warps;
  }

  /// Why code for a newer GPU cannot be added unasked. Empty if it can.
  [[nodiscard]] std::string obstacle_above(const Gpu& gpu, Arch from, bool had_ptx) const {
    if (is_relocatable()) {
      return "under -rdc or LTO, every object and the link must name the same archs";
    }
    if (!from.is_plain()) {
      return cat("code for ", sm_name(from), " may use instructions that other GPUs lack");
    }
    if (!had_ptx && runs_in_lockstep(from.capability) && !runs_in_lockstep(gpu.capability)) {
      return cat("code for ", sm_name(from),
                 " may rely on warps running in lockstep, which newer GPUs do not");
    }
    return "";
  }

  void record(const Gpu& gpu, const Verdict& verdict) {
    const auto below = toolkit_.newest_virtual_arch_up_to(gpu.capability);
    if (!below) {
      groups_[{Gap::toolkit, ""}].gpus.push_back(gpu);
      return;
    }
    const auto native = native_arch(rules_, toolkit_, gpu.capability);
    Gencode cure = native ? sass_gencode(*native, toolkit_) : ptx_gencode(*below);
    Gap gap = Gap::below_code;
    std::string obstacle =
        names_archs_ ? "a lower arch can turn a kernel behind a __CUDA_ARCH__ test into an empty one" : "";
    if (any_is(gencodes_,
               [&](const Gencode& each) { return each.image.arch.capability <= gpu.capability; })) {
      gap = verdict.chosen ? Gap::ptx_too_new : Gap::above_code;
      const Arch from = source_for(gpu, verdict);
      obstacle = obstacle_above(gpu, from, verdict.chosen.has_value());
      if (obstacle.empty() && native && native->capability >= from.capability) {
        cure.from = from;
      } else if (obstacle.empty() && !verdict.chosen) {
        cure = ptx_gencode(from);
      } else if (obstacle.empty()) {
        obstacle = cat(toolkit_, " builds no machine code for it");
      }
    }
    if (obstacle.empty() && takes_one_arch()) {
      obstacle = "this kind of output holds one arch";
    }
    GapGroup& group = groups_[{gap, obstacle}];
    group.gpus.push_back(gpu);
    add_once(group.cure, cure);
  }

  [[nodiscard]] bool takes_one_arch() const {
    return job_.allows_one_arch() || (job_.lto && job_.compiles_cuda());
  }

  [[nodiscard]] Finding problem_of(Gap gap, const std::vector<Gpu>& gpus) const {
    const std::string loss = cat("no kernel would run on ", or_list(gpus));
    std::vector<Arch> archs =
        sorted_set(map_each(gencodes_, [](const Gencode& each) { return each.image.arch; }));
    if (gap == Gap::below_code) {
      return {"target-below-arch", Severity::warning,
              cat(loss, ": the ", names_archs_ ? "lowest arch named" : cat("default arch of ", toolkit_),
                  " is ", sm_name(archs.front()))};
    }
    if (gap == Gap::above_code) {
      return {"target-above-arch", Severity::warning,
              cat(loss, ": there is only code for ", sm_names(archs, "and"), ", and no PTX that fits")};
    }
    return {"ptx-too-new", Severity::warning,
            cat(loss, ": there is no machine code for it, and ", context_.machine.targets.driver.value(),
                " cannot read the PTX of ", toolkit_)};
  }

  [[nodiscard]] std::string other_cures(Gap gap, const GapGroup& group) const {
    if (gap == Gap::ptx_too_new && toolkit_.driver) {
      return cat(", or install driver ", *toolkit_.driver, " or later");
    }
    const Capability newest = group.gpus.back().capability;
    const auto range = toolkits_for(rules_, {newest});
    if (native_arch(rules_, toolkit_, newest) || !range) {
      return "";
    }
    const auto builds_it = [&](const Toolkit& other) { return other.builds({newest}); };
    return cat("; machine code for ", sm_name({newest}), " needs CUDA ", range->since.value(), " or later",
               installed_toolkit_hint(context_.machine, builds_it));
  }

  [[nodiscard]] Diagnosis diagnose(Gap gap, const std::string& obstacle, const GapGroup& group) const {
    if (gap == Gap::toolkit) {
      return {unsupported_targets_finding(group.gpus, Severity::warning, context_)};
    }
    Finding finding = problem_of(gap, group.gpus);
    Strings words = gencode_words(group.cure);
    if (!names_archs_) {
      // Any -gencode removes the default.
      words.insert(words.begin(), "-arch=" + sm_name(toolkit_.default_arch));
    }
    finding.fix = takes_one_arch() ? cat("use -arch=", nvcc_name(group.cure.front().image))
                                   : cat("add ", join(words, " "));
    finding.fix += other_cures(gap, group);
    if (!obstacle.empty()) {
      finding.fix += cat(" (left to you: ", obstacle, ')');
      return {finding};
    }
    const Strings added = map_each(group.cure, [](const Gencode& each) { return nvcc_name(each.image); });
    return {finding, Repair{Repair::Kind::addition, {.append = words}, cat("added ", and_list(added))}};
  }

  const Command& command_;
  const Job& job_;
  const Context& context_;
  const Rules& rules_;
  const Toolkit& toolkit_;
  Gencodes gencodes_;
  bool names_archs_;
  std::map<std::pair<Gap, std::string>, GapGroup> groups_;
};

bool overrides_ptxas_arch(const Command& command) {
  return any_is(command.list_values("ptxas-options"), [](const std::string& option) {
    return contains(option, "-arch") || contains(option, "--gpu-name");
  });
}

}  // namespace

Diagnoses check_coverage(const Command& command, const Context& context) {
  const Machine& machine = context.machine;
  if (machine.targets.gpus.empty() || (!command.job.compiles_cuda() && !command.job.links_device) ||
      overrides_ptxas_arch(command)) {
    return {};
  }
  auto gencodes = gencodes_of(command, machine);
  return gencodes ? CoverageCheck(command, context, *std::move(gencodes)).run() : Diagnoses{};
}

}  // namespace safe_nvcc
