#include "arch_edits.hpp"

#include "safe_nvcc/rules/archs.hpp"
#include "safe_nvcc/rules/compatibility.hpp"
#include "safe_nvcc/rules/toolkits.hpp"
#include "safe_nvcc/support/lists.hpp"

namespace safe_nvcc {
namespace {

bool names_its_archs(const ArchRequest& request) {
  return request.form == ArchRequest::Form::shorthand || request.form == ArchRequest::Form::pairs;
}

}  // namespace

void replace_request(Edit& edit, const Command& command, const ArchRequest& request, Strings words) {
  if (!request.is_gencode) {
    for (const std::size_t position : command.find_all("gpu-architecture")) {
      edit.replace[position] = {};
    }
  }
  for (const std::size_t position : request.items) {
    edit.replace[position] = {};
  }
  edit.replace[request.items.front()] = std::move(words);
}

Strings words_in_place_of(const ArchRequest& request, const Gencodes& gencodes, const Machine& machine) {
  if (!request.is_gencode) {
    for (const Gencode& gencode : gencodes) {
      const ArchRequest shorthand{ArchRequest::Form::shorthand, false, {}, gencode.from, {gencode.image}};
      if (sorted_set(expand(shorthand, machine)) == sorted_set(gencodes)) {
        return {"-arch=" + nvcc_name(gencode.image)};
      }
    }
  }
  return gencode_words(gencodes);
}

Edit rewrite_gencodes(const Command& command, const Machine& machine,
                      const std::function<Gencodes(Gencode)>& rewrite) {
  Edit edit;
  for (const ArchRequest& request : arch_requests(command)) {
    if (!names_its_archs(request)) {
      continue;
    }
    const Gencodes before = expand(request, machine);
    Gencodes after;
    bool changed = false;
    for (const Gencode& gencode : before) {
      const Gencodes results = rewrite(gencode);
      changed = changed || results != Gencodes{gencode};
      for (const Gencode& result : results) {
        add_once(after, result);
      }
    }
    if (changed) {
      replace_request(edit, command, request, words_in_place_of(request, after, machine));
    }
  }
  return edit;
}

std::vector<Arch> named_archs(const Command& command) {
  std::vector<Arch> archs;
  for (const ArchRequest& request : arch_requests(command)) {
    if (names_its_archs(request)) {
      archs.push_back(request.from);
      extend(archs, map_each(request.codes, [](Image image) { return image.arch; }));
    }
  }
  return sorted_set(std::move(archs));
}

Standing standing_of(Arch arch, const Context& context) {
  const Toolkit& toolkit = context.machine.toolkit;
  if (toolkit.builds(arch)) {
    return Standing::supported;
  }
  const auto range = toolkits_for(context.rules, arch);
  if (!range) {
    return Standing::unknown;
  }
  const ArchRule* rule = find_arch(context.rules, arch.capability);
  if (rule != nullptr && rule->renamed_to && toolkit.builds({*rule->renamed_to, arch.suffix})) {
    return Standing::renamed;
  }
  const bool outlived = range->until && *range->until < toolkit.version;
  return outlived || arch < toolkit.oldest_arch() ? Standing::removed : Standing::too_new;
}

std::vector<Arch> named_archs_that_are(Standing standing, const Command& command, const Context& context) {
  std::vector<Arch> archs = named_archs(command);
  std::erase_if(archs, [&](Arch arch) { return standing_of(arch, context) != standing; });
  return archs;
}

std::string sm_names(const std::vector<Arch>& archs, std::string_view conjunction) {
  return join(map_each(archs, sm_name), ", ", cat(' ', conjunction, ' '));
}

std::string installed_toolkit_hint(const Machine& machine, const std::function<bool(const Toolkit&)>& can) {
  const Toolkit* other = find_first(*machine.other_toolkits, can);
  return other == nullptr
             ? ""
             : cat("; ", *other, " is installed and would do: --safe-toolkit=", other->nvcc.value());
}

Finding unsupported_targets_finding(const std::vector<Gpu>& gpus, Severity severity, const Context& context) {
  Strings limits;
  for (const Gpu& gpu : gpus) {
    const auto range = toolkits_for(context.rules, {gpu.capability});
    if (range && range->until) {
      limits.push_back(cat("the last toolkit for ", sm_name({gpu.capability}), " is CUDA ", *range->until));
    }
  }
  const auto serves_all = [&](const Toolkit& toolkit) {
    return !any_is(gpus, [&](const Gpu& gpu) { return !can_serve(context.rules, toolkit, gpu.capability); });
  };
  limits.emplace_back(context.machine.targets.detected
                          ? "if the program is not meant for this machine, set 'target'"
                          : "or take it out of 'target'");
  return {"target-unsupported", severity,
          cat(context.machine.toolkit, " cannot build code for ", or_list(gpus),
              ", so no kernel would run there"),
          join(limits, "; ") + installed_toolkit_hint(context.machine, serves_all)};
}

}  // namespace safe_nvcc
