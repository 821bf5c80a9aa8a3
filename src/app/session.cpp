#include "safe_nvcc/app/session.hpp"

#include <utility>

#include "delivery.hpp"
#include "safe_nvcc/app/compat_setup.hpp"
#include "safe_nvcc/app/link_inputs.hpp"
#include "safe_nvcc/os/environment.hpp"
#include "safe_nvcc/probe/host_setup.hpp"
#include "safe_nvcc/rules/gpus.hpp"
#include "safe_nvcc/rules/toolkits.hpp"
#include "safe_nvcc/rules/validate.hpp"
#include "safe_nvcc/support/error.hpp"

namespace safe_nvcc {
namespace {

void load_rule_files(Rules& rules, const Given& setting) {
  constexpr std::size_t largest_rule_file = 4U << 20U;
  if (std::error_code ignored; !std::filesystem::is_directory(setting.as_path(), ignored)) {
    setting.reject(cat(in_quotes(setting.as_path().native()), " is not a folder"));
  }
  for (const os::Path& file : os::list_folder(setting.as_path())) {
    if (lower(file.extension().native()) != ".toml" || file.filename() == "safe-nvcc.toml") {
      continue;
    }
    const auto text = os::read_file(file, largest_rule_file);
    if (!text) {
      throw UsageError(cat(file.native(), ": cannot be read, or is not a file of at most 4 MB"));
    }
    rules.add_file(file, *text);
  }
  validate_rules(rules);
}

std::optional<std::string> read_named_file(const std::string& path, std::size_t limit) {
  // Even when it leads to a regular file, reading /dev/stdin or /dev/fd/3 may be part of someone's plan.
  return path.starts_with("/dev/") ? std::nullopt : os::read_file(path, limit);
}

std::vector<Gpu> gpus_named(const Rules& rules, const Given& setting) {
  std::vector<Gpu> gpus;
  for (const std::string_view name : split(setting.value, ",;")) {
    try {
      if (!trim(name).empty()) {
        gpus.push_back(resolve_gpu(rules, name));
      }
    } catch (const UsageError& error) {
      setting.reject(error.what());
    }
  }
  return gpus;
}

}  // namespace

Session::Session(Settings settings)
    : settings_(std::move(settings)),
      cache_(Cache::of_user()),
      pending_(settings_.findings),
      local_gpus_([this] {
        LocalGpus local = find_local_gpus(cache_);
        if (local.just_hung) {
          pending_.push_back({"driver-not-answering", Severity::note,
                              "the GPU driver did not answer in time; for the next hour, builds go on as if "
                              "there were no GPU",
                              "'safe-nvcc doctor' asks it again; with 'target' set, it is not asked at all"});
        }
        return local;
      }),
      targets_([this] { return find_targets(); }),
      nvcc_([this] { return find_nvcc(); }),
      toolkit_([this] { return find_toolkit_facts(); }),
      machine_([this] { return find_machine(); }) {
  if (settings_.rules) {
    load_rule_files(rules_, *settings_.rules);
  }
}

std::optional<CudaVersion> Session::toolkit_version_setting() const {
  if (!settings_.toolkit) {
    return std::nullopt;
  }
  const std::string text = lower(settings_.toolkit->value);
  std::string_view number = text;
  consume(number, "cuda");
  const auto version = CudaVersion::parse(trim(number, " -v"));
  const bool is_folder = version && os::is_executable_file(settings_.toolkit->as_path() / "bin/nvcc");
  return version && !is_folder ? std::optional(CudaVersion(version->major_part(), version->minor_part()))
                               : std::nullopt;
}

std::optional<FoundNvcc> Session::find_nvcc() const {
  if (!settings_.toolkit) {
    return find_default_nvcc(cache_);
  }
  const Given& setting = *settings_.toolkit;
  if (const auto version = toolkit_version_setting()) {
    const auto is_wanted = [&](const FoundNvcc& found) {
      return found.installation && found.installation->version == version;
    };
    auto usual = find_default_nvcc(cache_);
    if (!usual || is_wanted(*usual)) {
      return usual;
    }
    const std::vector<FoundNvcc> all = find_all_nvccs(cache_, usual->path);
    const FoundNvcc* found = find_first(all, is_wanted);
    return found == nullptr ? std::nullopt : std::optional(*found);
  }
  const os::Path path =
      os::real_path(setting.as_path()) ? setting.as_path() : os::find_program(setting.value).value_or("");
  if (auto found = path.empty() ? std::nullopt : find_nvcc_at(path, cache_)) {
    return found;
  }
  if (os::is_executable_file(path) && !settings_.shim) {
    return find_default_nvcc(cache_);  // It names a safe-nvcc or a cache, which would do the same.
  }
  setting.reject(cat(in_quotes(setting.value), " is not an nvcc, a toolkit folder or a version",
                     installed_toolkits_hint()));
}

std::string Session::installed_toolkits_hint() const {
  const auto usual = find_default_nvcc(cache_);
  Strings installed;
  for (const FoundNvcc& found : usual ? find_all_nvccs(cache_, usual->path) : std::vector<FoundNvcc>{}) {
    if (found.installation) {
      installed.push_back(cat(found.installation->version, " (", found.path.native(), ')'));
    }
  }
  return installed.empty() ? "" : cat("; found ", and_list(installed));
}

const FoundNvcc& Session::installed_nvcc() const {
  if (nvcc()) {
    return *nvcc();
  }
  if (const auto version = toolkit_version_setting()) {
    settings_.toolkit->reject(cat("CUDA ", *version, " is not installed", installed_toolkits_hint()));
  }
  throw UsageError(
      "found no nvcc on PATH, in CUDA_HOME or CUDA_PATH, or in the usual folders; install a CUDA toolkit, or "
      "set 'toolkit'");
}

Targets Session::find_targets() const {
  const std::string word = settings_.target ? lower(trim(settings_.target->value)) : "auto";
  Targets targets;
  if (word == "auto") {
    targets = {local_gpus().gpus, local_gpus().gpus.empty() ? std::nullopt : local_gpus().driver, true};
  } else if (word != "none") {
    targets.gpus = gpus_named(rules_, *settings_.target);
  }
  targets.gpus = one_of_each_capability(std::move(targets.gpus));
  if (settings_.driver) {
    targets.driver = Driver{settings_.driver, std::nullopt};
  }
  return targets;
}

Toolkit Session::find_toolkit_facts() const {
  if (const auto version = toolkit_version_setting(); version && !nvcc()) {
    const ToolkitRule* rule = find_toolkit(rules_, *version);
    if (rule == nullptr) {
      const auto& known = rules_.table<ToolkitRule>();
      const auto* next = find_first(known, [&](const ToolkitRule& each) { return each.version > *version; });
      settings_.toolkit->reject(
          cat("CUDA ", *version, " is neither installed nor in the rules",
              did_you_mean("", {cat((next == nullptr ? known.back() : *next).version)})));
    }
    return describe_toolkit(rules_, *rule);
  }
  const FoundNvcc& found = installed_nvcc();
  if (!found.installation) {
    throw UsageError(cat(found.path.native(), " --version names no CUDA release"));
  }
  return describe_toolkit(rules_, *found.installation);
}

Machine Session::find_machine() const {
  const auto other_toolkits = [this] {
    std::vector<Toolkit> others;
    for (const FoundNvcc& found :
         find_all_nvccs(cache_, nvcc() ? std::optional(nvcc()->path) : std::nullopt)) {
      if (found.installation && found.installation->version != machine().toolkit.version) {
        others.push_back(describe_toolkit(rules_, *found.installation));
      }
    }
    std::stable_sort(others.begin(), others.end(),
                     [](const Toolkit& a, const Toolkit& b) { return a.version > b.version; });
    return others;
  };
  return {*toolkit_, targets(), Lazy<std::vector<Gpu>>([this] { return local_gpus().gpus; }),
          Lazy<std::vector<Toolkit>>(other_toolkits)};
}

Command Session::parse(Strings arguments) const {
  return parse_command(invocation_of(std::move(arguments)), *toolkit_, read_named_file);
}

Context Session::context_for(const Command& command) const {
  const Toolkit& toolkit = machine().toolkit;
  const auto host = [this, &command, &toolkit] {
    return toolkit.nvcc ? probe_host_setup(command, toolkit, cache_) : HostSetup{};
  };
  const auto link_inputs = [&command] {
    return command.job.links_device ? read_link_inputs(command) : LinkInputs{};
  };
  return {rules_,
          machine(),
          read_named_file,
          Lazy<HostSetup>(host),
          Lazy<LinkInputs>(link_inputs),
          Lazy<CompatSetup>([this, &command] { return prepare_compat(*this, command); }),
          settings_.narrow,
          settings_.compat};
}

Invocation invocation_of(Strings arguments) {
  return {std::move(arguments), os::variable("NVCC_PREPEND_FLAGS"), os::variable("NVCC_APPEND_FLAGS"),
          os::variable("NVCC_CCBIN")};
}

os::Program Session::nvcc_program(const Invocation& invocation) const {
  return {installed_nvcc().path,
          invocation.arguments,
          {{"NVCC_PREPEND_FLAGS", invocation.prepend_flags},
           {"NVCC_APPEND_FLAGS", invocation.append_flags},
           {"NVCC_CCBIN", invocation.ccbin}}};
}

Findings Session::take_findings() const {
  return std::exchange(pending_, {});
}

Findings Session::without_ignored(Findings findings) const {
  std::erase_if(findings,
                [&](const Finding& finding) { return holds(settings_.policy.ignored, finding.code); });
  return findings;
}

void Session::report(const Findings& findings, const std::string& subject) const {
  deliver_findings(without_ignored(findings), subject, settings_, cache_);
}

}  // namespace safe_nvcc
