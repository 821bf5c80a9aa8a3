#include "arch_edits.hpp"
#include "safe_nvcc/rules/toolkits.hpp"
#include "safe_nvcc/support/lists.hpp"

namespace safe_nvcc {

Diagnoses check_arch_too_new(const Command& command, const Context& context) {
  const Machine& machine = context.machine;
  const std::vector<Arch> too_new = named_archs_that_are(Standing::too_new, command, context);
  if (too_new.empty()) {
    return {};
  }
  const Strings needs = map_each(too_new, [&](Arch arch) {
    return cat(sm_name(arch), " needs CUDA ", toolkits_for(context.rules, arch)->since.value());
  });
  const auto builds_all = [&](const Toolkit& toolkit) {
    return !any_is(too_new, [&](Arch arch) { return !toolkit.builds(arch); });
  };
  Finding finding{"arch-too-new", Severity::warning,
                  cat(machine.toolkit, " predates ", sm_names(too_new, "and")),
                  cat(and_list(needs), " or later", installed_toolkit_hint(machine, builds_all))};

  const bool suffixed = any_is(too_new, [](Arch arch) { return !arch.is_plain(); });
  if (suffixed || command.job.phase == Phase::cubin) {
    finding.severity = Severity::error;
    finding.message +=
        suffixed ? ", and no older arch can stand in for 'a' or 'f' code" : ", and a cubin cannot hold PTX";
    return {{finding}};
  }
  std::vector<Arch> stand_ins;
  Edit edit = rewrite_gencodes(command, machine, [&](Gencode gencode) {
    const Arch wanted = holds(too_new, gencode.image.arch) ? gencode.image.arch : gencode.from;
    if (!holds(too_new, wanted)) {
      return Gencodes{gencode};
    }
    const Arch arch = machine.toolkit.newest_virtual_arch_up_to(wanted.capability).value();
    add_once(stand_ins, arch);
    return gencode.image.kind == ImageKind::lto ? Gencodes{{arch, {ImageKind::lto, arch}}}
                                                : Gencodes{ptx_gencode(arch)};
  });
  const std::string done = cat("built PTX for ", and_list(map_each(stand_ins, compute_name)), " instead");
  return {{finding, Repair{Repair::Kind::cure, std::move(edit), done}}};
}

}  // namespace safe_nvcc
