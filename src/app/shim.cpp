#include "safe_nvcc/app/shim_folder.hpp"
#include "safe_nvcc/app/subcommand.hpp"
#include "safe_nvcc/os/console.hpp"
#include "safe_nvcc/os/environment.hpp"
#include "safe_nvcc/support/error.hpp"
#include "safe_nvcc/support/lists.hpp"

namespace safe_nvcc {
namespace {

std::string toml_string_of(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    quoted += c == '"' || c == '\\' ? cat('\\', c) : cat(c);
  }
  return quoted + '"';
}

/// The settings that were given as flags, once they are known to be valid.
ShimSettings settings_for_shim(const Request& request) {
  GivenSettings flags;
  ShimSettings settings;
  for (const auto& [key, value] : request.options) {
    const bool is_path = key == "log" || key == "rules" || (key == "launcher" && contains(value, "/"));
    const std::string text = is_path && !value.empty() ? std::filesystem::absolute(value).string() : value;
    const bool is_switch = any_is(setting_specs(), [&name = key](const SettingSpec& spec) {
      return spec.key == name && spec.value_name.empty();
    });
    flags[key] = {is_switch ? "true" : text, "--" + key};
    settings[key] = is_switch ? "true" : toml_string_of(text);
  }
  const Session trial(load_settings(flags));
  if (flags.contains("target")) {
    static_cast<void>(trial.targets());
  }
  return settings;
}

std::string shim_summary(const os::Path& folder, const Toolkit& toolkit, const FoundNvcc& nvcc, bool compat) {
  const std::string word = printable(shell_display({folder.string()}));
  return cat(printable(folder.string()), " is a shim for ", toolkit, " (", printable(nvcc.path.string()), ")",
             compat ? ", with compat" : "", ". To use it:\n", "  export CUDA_PATH=", word,
             " CUDA_HOME=", word, " PATH=", word, "/bin:$PATH\n");
}

int run_shim(const Request& request, const Session& session) {
  if (request.operands.front().empty()) {
    throw UsageError("the shim's folder has an empty name");
  }
  const FoundNvcc& nvcc = session.installed_nvcc();
  const ToolkitLayout layout = find_layout(nvcc.path);
  const Toolkit& toolkit = session.machine().toolkit;
  const bool compat = session.settings().compat;

  ShimSettings settings = settings_for_shim(request);
  settings["toolkit"] = toml_string_of(nvcc.path.string());
  settings["compat"] = compat ? std::optional<std::string>("true") : std::nullopt;
  const os::Path folder = request.operands.front();
  write_shim(folder, plan_shim(session.rules(), layout, toolkit.version, os::own_executable(), compat),
             settings);

  std::string summary = shim_summary(os::real_path(folder).value_or(folder), toolkit, nvcc, compat);
  if (!layout.include) {
    summary += "The toolkit's headers were not found, so the shim has none.\n";
  }
  if (!layout.libraries) {
    summary += "The toolkit's libraries were not found, so the shim has none.\n";
  }
  os::print(os::Stream::output, summary);
  return exit_ok;
}

}  // namespace

Subcommand shim_subcommand() {
  Subcommand shim{"shim",
                  "make a toolkit folder whose bin/nvcc is the wrapper",
                  {},
                  {"DIR", "a new or empty folder, or an earlier shim", true, false},
                  run_shim};
  // As options of our own, flags can be told from the environment, which the shim should not keep.
  for (const SettingSpec& spec : setting_specs()) {
    if (spec.key != "toolkit" && spec.key != "compat") {
      shim.options.push_back({std::string(spec.key), std::string(spec.help), std::string(spec.value_name)});
    }
  }
  return shim;
}

}  // namespace safe_nvcc
