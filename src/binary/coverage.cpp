#include "safe_nvcc/binary/coverage.hpp"

#include <algorithm>
#include <array>

#include "safe_nvcc/binary/device_links.hpp"
#include "safe_nvcc/binary/survey.hpp"
#include "safe_nvcc/rules/drivers.hpp"
#include "safe_nvcc/rules/toolkits.hpp"
#include "safe_nvcc/support/lists.hpp"

namespace safe_nvcc {
namespace {

const StoredImage* stored_image_of(const FatBinary& fat_binary, const Verdict& verdict) {
  return find_first(fat_binary.images, [&](const StoredImage& stored) {
    return verdict.chosen && stored.image == verdict.chosen->image &&
           stored.ptx_version == verdict.chosen->ptx_version;
  });
}

/// Judges one file for one GPU and driver.
class CoverageJudge {
 public:
  CoverageJudge(const Rules& rules, const GpuFile& file, const Survey& survey, const DeviceLinks& links,
                Capability gpu, const std::optional<Driver>& driver)
      : rules_(rules), file_(file), survey_(survey), links_(links), gpu_(gpu), driver_(driver) {
    if (const auto* mode = find_first(rules.table<CompressModeRule>(),
                                      [](const auto& rule) { return rule.mode == "size"; })) {
      zstd_driver_ = mode->driver;
    }
  }

  Coverage run() && {
    std::vector<std::optional<Verdict>> verdicts(survey_.shape_count());
    for (const Survey::Entry& entry : survey_.order()) {
      std::optional<Verdict>& verdict = verdicts[entry.shape];
      if (!verdict) {
        verdict = judge(rules_, *entry.fat_binary, gpu_, driver_);
      }
      if (entry.fat_binary->role == FatBinary::Role::leftover) {
        weigh_leftover(*entry.fat_binary, *verdict);
      } else {
        weigh(*entry.fat_binary, *verdict);
      }
    }
    conclude();
    return std::move(result_);
  }

 private:
  /// In a large file, this many gaps are named.
  static constexpr std::size_t enough_gaps = 5;

  void weigh_leftover(const FatBinary& input, const Verdict& verdict) {
    if ((has_linked_input_ && links_.is_surely_linked(input, gpu_)) || !survey_.holds_code(input)) {
      return;
    }
    const DeviceLinks::Fate fate = links_.fate(input, gpu_);
    if (fate == DeviceLinks::Fate::linked) {
      has_linked_input_ = true;
    } else if (fate == DeviceLinks::Fate::dropped) {
      add_gap(input, Obstacle::dropped);
    } else if (fate == DeviceLinks::Fate::relinked) {
      const std::size_t served_before = result_.served;
      weigh(input, verdict);
      result_.relinked = result_.relinked || result_.served > served_before;
    }
  }

  void weigh(const FatBinary& fat_binary, const Verdict& verdict) {
    const StoredImage* picked = stored_image_of(fat_binary, verdict);
    const bool linked = fat_binary.role == FatBinary::Role::device_linked;
    if (linked && links_.has_inputs(fat_binary) &&
        (picked == nullptr || file_.contents(*picked).kernels.empty())) {
      return;  // Its inputs are judged instead.
    }
    const std::optional<Obstacle> obstacle = find_obstacle(fat_binary, verdict, picked);
    const bool undecided = obstacle && is_open_question(fat_binary, *obstacle);
    // Of those that run, one with kernels settles `native`, and one that needs the compiler, `jit`.
    const bool settled = obstacle ? result_.gaps.size() >= enough_gaps
                                  : result_.served > 0 && (uses_jit_ || verdict.fit == Fit::native);
    const bool must_open = survey_.is_exhaustive() || linked || undecided || !settled;
    if (must_open && !survey_.holds_code(fat_binary)) {
      return;
    }
    if (picked != nullptr) {
      note_needs(fat_binary, *picked);
    }
    if (undecided) {
      ++result_.undecided;
    } else if (obstacle && must_open) {
      add_gap(fat_binary, *obstacle);
    } else if (obstacle) {
      ++result_.unopened;
    } else if (picked != nullptr) {
      serve(fat_binary, *picked, must_open);
    }
  }

  void serve(const FatBinary& fat_binary, const StoredImage& picked, bool open) {
    const bool linked = fat_binary.role == FatBinary::Role::device_linked;
    if (open && fat_binary.is_loadable() && picked.image.kind == ImageKind::sass) {
      if (const ImageContents& contents = file_.contents(picked);
          contents.readable && contents.kernels.empty()) {
        add_gap(fat_binary, linked ? Obstacle::dropped : Obstacle::no_image);
        return;
      }
    }
    if (Strings missing = linked ? links_.kernels_missing_from(fat_binary, picked) : Strings{};
        !missing.empty()) {
      result_.gaps.push_back({&fat_binary, Obstacle::dropped, std::move(missing)});
    }
    ++result_.served;
    uses_jit_ = uses_jit_ || picked.image.kind == ImageKind::ptx;
  }

  void add_gap(const FatBinary& fat_binary, Obstacle obstacle) {
    result_.gaps.push_back({&fat_binary, obstacle, file_.kernel_names(fat_binary)});
  }

  std::optional<Obstacle> find_obstacle(const FatBinary& fat_binary, const Verdict& verdict,
                                        const StoredImage* picked) {
    if (picked == nullptr) {
      return fat_binary.role == FatBinary::Role::leftover ? Obstacle::dropped : Obstacle::no_image;
    }
    if (driver_ && (fat_binary.hosted || verdict.fit == Fit::native) &&
        !runtime_starts(survey_.toolkit_of(fat_binary))) {
      return Obstacle::runtime_too_new;
    }
    if (verdict.fit == Fit::ptx_too_new) {
      return Obstacle::ptx_too_new;
    }
    if (driver_ && zstd_driver_ && picked->packing == Packing::zstd &&
        is_older_than(rules_, *driver_, *zstd_driver_)) {
      return Obstacle::packing_too_new;
    }
    return std::nullopt;
  }

  /// Whether something that we cannot judge might get round the obstacle.
  [[nodiscard]] bool is_open_question(const FatBinary& fat_binary, Obstacle obstacle) const {
    if (obstacle == Obstacle::runtime_too_new) {
      return !fat_binary.hosted;  // No runtime refuses it, and NVIDIA promises nothing for the driver.
    }
    return fat_binary.unknown_images > 0 || any_is(fat_binary.images, [&](const StoredImage& stored) {
             return stored.image.kind == ImageKind::lto &&
                    fits_gpu(rules_, {ImageKind::ptx, stored.image.arch}, gpu_);
           });
  }

  bool runtime_starts(const std::optional<CudaVersion>& toolkit) {
    if (!toolkit) {
      return true;
    }
    const auto [known, is_new] = starts_.try_emplace(*toolkit, true);
    if (const ToolkitRule* rule = is_new ? find_toolkit(rules_, *toolkit) : nullptr) {
      known->second = driver_starts(rules_, *driver_, describe_toolkit(rules_, *rule));
    }
    return known->second;
  }

  void note_needs(const FatBinary& fat_binary, const StoredImage& picked) {
    result_.bytes += picked.payload.size();
    newest_ptx_ = std::max(newest_ptx_, picked.ptx_version);
    uses_zstd_ = uses_zstd_ || picked.packing == Packing::zstd;
    if (fat_binary.hosted || picked.image.kind == ImageKind::sass) {
      newest_toolkit_ = std::max(newest_toolkit_, survey_.toolkit_of(fat_binary));
    }
  }

  [[nodiscard]] std::optional<DriverVersion> oldest_driver() const {
    std::optional<DriverVersion> oldest = uses_zstd_ ? zstd_driver_ : std::nullopt;
    if (newest_ptx_) {
      const auto for_ptx = first_driver_for(rules_, *newest_ptx_);
      if (!for_ptx) {
        return std::nullopt;
      }
      oldest = std::max(oldest, for_ptx);
    }
    if (const ToolkitRule* rule = newest_toolkit_ ? find_toolkit(rules_, *newest_toolkit_) : nullptr) {
      oldest = std::max(oldest, std::optional(rule->minor_compat_driver.value_or(rule->driver)));
    }
    // A GPU is unknown to the drivers from before its first toolkit.
    const auto toolkits = toolkits_for(rules_, {gpu_});
    if (const ToolkitRule* first =
            toolkits && toolkits->since ? find_toolkit(rules_, *toolkits->since) : nullptr) {
      oldest = std::max(oldest, std::optional(first->driver));
    }
    return oldest;
  }

  void conclude() {
    std::vector<Gap>& gaps = result_.gaps;
    std::sort(gaps.begin(), gaps.end(),
              [](const Gap& a, const Gap& b) { return a.fat_binary < b.fat_binary; });
    if (!gaps.empty()) {
      result_.outcome = result_.served + result_.undecided > 0 ? Outcome::partial : Outcome::fails;
      const auto by_obstacle = [](const Gap& a, const Gap& b) { return a.obstacle < b.obstacle; };
      result_.obstacle = std::min_element(gaps.begin(), gaps.end(), by_obstacle)->obstacle;
    } else if (result_.undecided == 0 && (result_.served > 0 || has_linked_input_)) {
      result_.outcome = uses_jit_ || result_.relinked ? Outcome::jit : Outcome::native;
    }
    if (result_.bytes > 0) {
      result_.oldest_driver = oldest_driver();
    }
  }

  const Rules& rules_;
  const GpuFile& file_;
  const Survey& survey_;
  const DeviceLinks& links_;
  Capability gpu_;
  const std::optional<Driver>& driver_;
  std::optional<DriverVersion> zstd_driver_;
  std::map<CudaVersion, bool> starts_;

  Coverage result_;
  bool uses_jit_ = false;
  bool uses_zstd_ = false;
  bool has_linked_input_ = false;
  std::optional<PtxVersion> newest_ptx_;
  std::optional<CudaVersion> newest_toolkit_;
};

}  // namespace

Verdict judge(const Rules& rules, const FatBinary& fat_binary, Capability gpu,
              const std::optional<Driver>& driver) {
  const auto built = [](const StoredImage& stored) { return BuiltImage{stored.image, stored.ptx_version}; };
  return judge(rules, map_each(fat_binary.images, built), gpu, driver);
}

const StoredImage* picked_image(const Rules& rules, const FatBinary& fat_binary, Capability gpu,
                                const std::optional<Driver>& driver) {
  return stored_image_of(fat_binary, judge(rules, fat_binary, gpu, driver));
}

std::string to_string(Outcome outcome) {
  constexpr std::array names = {"native", "jit", "partial", "fails", "unknown"};
  return names.at(static_cast<std::size_t>(outcome));
}

std::optional<int> error_code(Obstacle obstacle) {
  switch (obstacle) {
    case Obstacle::no_image:
      return 209;
    case Obstacle::dropped:
      return 500;
    case Obstacle::ptx_too_new:
      return 222;
    case Obstacle::runtime_too_new:
      return 35;
    case Obstacle::packing_too_new:
      break;
  }
  return std::nullopt;
}

std::vector<Coverage> judge_file(const Rules& rules, const GpuFile& file, const std::vector<Capability>& gpus,
                                 const std::optional<Driver>& driver, Depth depth) {
  const Survey survey(rules, file, depth);
  const DeviceLinks links(rules, file);
  return map_each(
      gpus, [&](Capability gpu) { return CoverageJudge(rules, file, survey, links, gpu, driver).run(); });
}

}  // namespace safe_nvcc
