#pragma once

#include <optional>

#include "safe_nvcc/app/settings.hpp"
#include "safe_nvcc/checks/check.hpp"
#include "safe_nvcc/os/process.hpp"
#include "safe_nvcc/probe/cache.hpp"
#include "safe_nvcc/probe/gpus.hpp"
#include "safe_nvcc/probe/toolkits.hpp"

namespace safe_nvcc {

/// `arguments`, with the flags variables of our environment.
Invocation invocation_of(Strings arguments);

/// The settings of one run, and the facts that follow from them, each found on first use.
/// A wrong setting throws UsageError when it is first needed.
class Session {
 public:
  explicit Session(Settings settings);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const Rules& rules() const { return rules_; }
  [[nodiscard]] const Cache& cache() const { return cache_; }
  [[nodiscard]] const LocalGpus& local_gpus() const { return *local_gpus_; }
  [[nodiscard]] const Targets& targets() const { return *targets_; }

  /// The nvcc that the settings choose. Absent if there is none, or if they name a version that is
  /// not installed.
  [[nodiscard]] const std::optional<FoundNvcc>& nvcc() const { return *nvcc_; }
  /// The same, or a UsageError that says where we looked.
  [[nodiscard]] const FoundNvcc& installed_nvcc() const;

  /// For a version that is not installed, the toolkit is the rules' alone.
  [[nodiscard]] const Machine& machine() const { return *machine_; }

  /// Reads nvcc's arguments, with the flags variables of our environment.
  [[nodiscard]] Command parse(Strings arguments) const;
  /// `command` must outlive the result.
  [[nodiscard]] Context context_for(const Command& command) const;
  /// The real nvcc, without a launcher, set up to get exactly `invocation`.
  [[nodiscard]] os::Program nvcc_program(const Invocation& invocation) const;

  /// Findings about the settings and the probes so far, each returned once.
  [[nodiscard]] Findings take_findings() const;
  [[nodiscard]] Findings without_ignored(Findings findings) const;
  /// Drops the ignored ones, prints the rest to stderr in the chosen format, and logs them.
  /// `subject` is the file being built, if there is one.
  void report(const Findings& findings, const std::string& subject = "") const;

 private:
  [[nodiscard]] std::optional<FoundNvcc> find_nvcc() const;
  [[nodiscard]] Targets find_targets() const;
  [[nodiscard]] std::optional<CudaVersion> toolkit_version_setting() const;
  [[nodiscard]] std::string installed_toolkits_hint() const;
  [[nodiscard]] Toolkit find_toolkit_facts() const;
  [[nodiscard]] Machine find_machine() const;

  Settings settings_;
  Rules rules_;
  Cache cache_;
  mutable Findings pending_;
  Lazy<LocalGpus> local_gpus_;
  Lazy<Targets> targets_;
  Lazy<std::optional<FoundNvcc>> nvcc_;
  Lazy<Toolkit> toolkit_;
  Lazy<Machine> machine_;
};

}  // namespace safe_nvcc
