#include "arch_edits.hpp"
#include "safe_nvcc/rules/archs.hpp"
#include "safe_nvcc/rules/toolkits.hpp"
#include "safe_nvcc/support/lists.hpp"

namespace safe_nvcc {
namespace {

std::string cause_of_unknown_arch(Arch arch, const Context& context) {
  const Capability capability = arch.capability;
  if (!arch.is_plain() && find_arch(context.rules, capability) != nullptr) {
    return cat(sm_name(arch.plain()), " has no such variant; write ", sm_name(arch.plain()));
  }
  if (find_toolkit(context.rules, {capability.major_part(), capability.minor_part()}) != nullptr) {
    return cat(capability,
               " is a CUDA version, which is not a GPU's compute capability; use the GPU's, or 'auto'");
  }
  if (const Capability tenth{capability.number / 10};
      capability.minor_part() == 0 && find_arch(context.rules, tenth) != nullptr) {
    return cat(capability.number, " is a value of __CUDA_ARCH__; write ", sm_name({tenth}));
  }
  const Toolkit& toolkit = context.machine.toolkit;
  return cat("the nearest that ", toolkit, " builds is ",
             sm_name(toolkit.newest_virtual_arch_up_to(capability).value_or(toolkit.oldest_arch())));
}

}  // namespace

Diagnoses check_arch_unknown(const Command& command, const Context& context) {
  const std::vector<Arch> unknown = named_archs_that_are(Standing::unknown, command, context);
  if (unknown.empty()) {
    return {};
  }
  const auto builds_it = [&](const Toolkit& toolkit) { return toolkit.builds(unknown.front()); };
  return {{Finding{
      "arch-unknown", Severity::error,
      cat(context.machine.toolkit, " has no ", sm_names(unknown, "or"), ", nor has any release known here"),
      cause_of_unknown_arch(unknown.front(), context) + installed_toolkit_hint(context.machine, builds_it)}}};
}

}  // namespace safe_nvcc
