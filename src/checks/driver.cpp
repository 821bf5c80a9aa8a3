#include "arch_edits.hpp"
#include "safe_nvcc/rules/archs.hpp"
#include "safe_nvcc/rules/compatibility.hpp"
#include "safe_nvcc/rules/drivers.hpp"

namespace safe_nvcc {
namespace {

Finding driver_too_old(const Driver& driver, const Context& context) {
  const Toolkit& toolkit = context.machine.toolkit;
  const auto needed = toolkit.minor_compat_driver ? toolkit.minor_compat_driver : toolkit.driver;
  const CudaVersion newest = newest_cuda_of(context.rules, driver).value();
  const Gpu* left_behind = find_first(context.machine.targets.gpus, [&](const Gpu& gpu) {
    const ArchRule* arch = find_arch(context.rules, gpu.capability);
    return needed && arch != nullptr && arch->last_driver && arch->last_driver->is_surely_below(*needed);
  });
  const std::string upgrade = left_behind != nullptr ? cat("no such driver supports ", *left_behind, ", so ")
                              : needed               ? cat("install driver ", *needed, " or later, or ")
                                                     : "install a newer driver, or ";
  const auto starts = [&](const Toolkit& other) { return driver_starts(context.rules, driver, other); };
  return {
      "driver-too-old", Severity::warning,
      cat(driver, " is too old for ", toolkit, ", so the program's first CUDA call would fail"),
      cat(upgrade, "build with CUDA ", newest, " or older", installed_toolkit_hint(context.machine, starts))};
}

std::optional<Finding> driver_too_new(const Driver& driver, const Context& context) {
  Strings limits;
  std::vector<Gpu> dropped;
  for (const Gpu& gpu : context.machine.targets.gpus) {
    const ArchRule* arch = find_arch(context.rules, gpu.capability);
    const DriverRule* branch = find_driver(context.rules, driver);
    const DriverRule* last =
        arch != nullptr && arch->last_driver ? find_driver(context.rules, {arch->last_driver, {}}) : nullptr;
    if (last != nullptr && (branch == nullptr || branch->branch > last->branch)) {
      dropped.push_back(gpu);
      limits.push_back(cat("the last driver branch for ", sm_name({gpu.capability}), " is ", last->branch));
    }
  }
  // A driver that lists a GPU supports it, whatever the rules say.
  if (dropped.empty() || context.machine.targets.detected) {
    return std::nullopt;
  }
  return Finding{"driver-too-new", Severity::warning, cat(driver, " no longer supports ", or_list(dropped)),
                 and_list(limits)};
}

std::optional<Finding> compression_too_new(const Command& command, const Driver& driver,
                                           const Context& context) {
  const auto mode = command.last_value("compress-mode");
  if (!mode || command.has("no-compress") || command.job.allows_one_arch()) {
    return std::nullopt;
  }
  const auto* rule = find_first(context.rules.table<CompressModeRule>(),
                                [&](const CompressModeRule& each) { return each.mode == *mode; });
  if (rule == nullptr || !is_older_than(context.rules, driver, rule->driver)) {
    return std::nullopt;
  }
  return Finding{
      "compression-too-new", Severity::warning,
      cat(driver, " cannot unpack the output of --compress-mode=", *mode, ", so no kernel would load"),
      cat("install driver ", rule->driver, " or later, or use --compress-mode=speed")};
}

}  // namespace

Diagnoses check_driver(const Command& command, const Context& context) {
  const std::optional<Driver>& driver = context.machine.targets.driver;
  if (!driver || (!command.job.compiles_cuda() && command.job.phase != Phase::link)) {
    return {};
  }
  if (!driver_starts(context.rules, *driver, context.machine.toolkit)) {
    return {{driver_too_old(*driver, context)}};
  }
  Diagnoses diagnoses;
  for (const auto& finding :
       {driver_too_new(*driver, context), compression_too_new(command, *driver, context)}) {
    if (finding) {
      diagnoses.push_back({finding});
    }
  }
  return diagnoses;
}

}  // namespace safe_nvcc
