#include "safe_nvcc/app/settings.hpp"

#include <array>

#include "safe_nvcc/os/environment.hpp"
#include "safe_nvcc/probe/shim_record.hpp"
#include "safe_nvcc/rules/embedded.hpp"
#include "safe_nvcc/support/error.hpp"
#include "safe_nvcc/support/toml.hpp"

namespace safe_nvcc {
namespace {

constexpr std::string_view variable_prefix = "SAFE_NVCC_";
constexpr std::size_t largest_config = 1U << 20U;

constexpr std::array<SettingSpec, 13> all_settings{{
    {"toolkit", "NVCC|DIR|VERSION", "the toolkit to use"},
    {"target", "GPU,...", "the GPUs that the output must run on, 'none', or 'auto' for this machine's"},
    {"driver", "VERSION", "the oldest driver on those machines"},
    {"mode", "fix|warn|strict|off", "repair, only warn, fail on a warning, or do nothing"},
    {"ignore", "CODE,...", "findings to turn off, with their repairs"},
    {"format", "text|json|github", "how findings are printed"},
    {"log", "FILE", "a file that findings are appended to"},
    {"smoke", "", "try the output on this machine's GPUs after a build"},
    {"guard", "", "make failed kernel launches print their cause"},
    {"narrow", "", "build only the archs that the targets need"},
    {"compat", "", "restore APIs and defaults that newer toolkits removed"},
    {"launcher", "ccache|sccache", "a compiler cache to run the real nvcc through"},
    {"rules", "DIR", "a folder of rule files that add to or override the built-in ones"},
}};

Strings setting_keys() {
  return map_each(all_settings, [](const SettingSpec& spec) { return std::string(spec.key); });
}

void add_from_variables(GivenSettings& given, Findings& findings) {
  for (const std::string& name : os::variable_names()) {
    if (!name.starts_with(variable_prefix)) {
      continue;
    }
    const std::string key = lower(name.substr(variable_prefix.size()));
    const Strings keys = setting_keys();
    const auto* nearest = find_first(keys, [&](const std::string& each) {
      return edit_distance(key, each) <= (each.size() > 5 ? 2U : 1U);
    });
    const std::string value(trim(os::variable(name).value_or("")));
    // Projects have variables of their own with this prefix, so only a near miss is worth a word.
    if (nearest != nullptr && *nearest != key) {
      findings.push_back({"setting-unknown", Severity::warning, cat(name, " is not a setting"),
                          cat("did you mean ", variable_prefix, upper(*nearest), '?')});
    } else if (nearest != nullptr && !value.empty()) {
      given.try_emplace(key, Given{value, name});
    }
  }
}

GivenSettings settings_in(const std::vector<TomlEntry>& entries, const os::Path& file) {
  GivenSettings given;
  for (const TomlEntry& entry : entries) {
    const Given value{std::string(trim(join(entry.values, ","))), cat(file.native(), ':', entry.line),
                      file.parent_path()};
    if (entry.path.size() > 1) {
      value.reject(cat("settings stand at the top of the file, not under [", entry.path.front(), ']'));
    }
    if (!given.try_emplace(lower(trim(entry.path.front())), value).second) {
      value.reject(cat(in_quotes(entry.path.front()), " is set twice"));
    }
  }
  return given;
}

GivenSettings nearest_config(Findings& findings) {
  std::error_code error;
  for (os::Path folder = std::filesystem::current_path(error); !folder.empty();
       folder = folder.parent_path()) {
    const os::Path file = folder / "safe-nvcc.toml";
    if (std::filesystem::exists(file, error)) {
      if (!os::is_planted(file)) {
        const auto text = os::read_file(file, largest_config);
        if (!text) {
          throw UsageError(cat(file.native(), ": cannot be read, or is not a file of at most 1 MB"));
        }
        return settings_in(read_toml(*text, file), file);
      }
      findings.push_back(
          {"config-untrusted", Severity::warning,
           cat("ignored ", file.native(), ": another user owns it, and anyone can write to its folder"),
           "a config file can name programs to run; if you trust it, copy it to a folder of your own"});
    }
    if (folder == folder.root_path()) {
      break;
    }
  }
  return {};
}

std::size_t setting_choice(const Given& given, std::string_view key, const Strings& choices) {
  const auto found = std::find(choices.begin(), choices.end(), lower(trim(given.value)));
  if (found == choices.end()) {
    given.reject(cat(key, " is ", or_list(choices), ", not ", in_quotes(given.value),
                     did_you_mean(given.value, choices)));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

bool switch_value(const Given& given, std::string_view key) {
  const auto value = parse_switch(given.value);
  return value ? *value : setting_choice(given, key, {"off", "on"}) == 1;
}

Strings ignored_codes(const Given& given) {
  Strings known;
  for (const EmbeddedFile& file : embedded_files()) {
    if (std::string_view name = file.path; consume(name, "docs/findings/")) {
      known.emplace_back(name.substr(0, name.rfind('.')));
    }
  }
  Strings codes = map_each(split(given.value, ", \t"), lower);
  for (const std::string& code : codes) {
    if (!holds(known, code)) {
      given.reject(cat(in_quotes(code), " is not a finding's code", did_you_mean(code, known)));
    }
  }
  return codes;
}

std::optional<DriverVersion> driver_value(const Given& given) {
  const std::string text = lower(trim(given.value));
  const auto version = DriverVersion::parse(trim(text, "r"));
  constexpr int lowest_three_digit_branch = 100;
  if (!version || version->major_part() < lowest_three_digit_branch) {
    given.reject(cat(in_quotes(given.value), " is not a driver version",
                     version ? ", but may be a CUDA version" : "",
                     "; write what nvidia-smi shows as Driver Version, such as 535 or 535.54.03"));
  }
  return version;
}

void apply_setting(Settings& settings, std::string_view key, const Given& given) {
  const std::map<std::string_view, bool*> switches{{"smoke", &settings.smoke},
                                                   {"guard", &settings.guard},
                                                   {"narrow", &settings.narrow},
                                                   {"compat", &settings.compat}};
  const std::map<std::string_view, std::optional<Given>*> kept{{"toolkit", &settings.toolkit},
                                                               {"target", &settings.target},
                                                               {"launcher", &settings.launcher},
                                                               {"rules", &settings.rules}};
  if (!holds(setting_keys(), key)) {
    given.reject(cat(in_quotes(key), " is not a setting", did_you_mean(key, setting_keys())));
  } else if (given.value.empty()) {
    return;  // It hides what a lower rank says, and so restores the default.
  } else if (switches.contains(key)) {
    *switches.at(key) = switch_value(given, key);
  } else if (kept.contains(key)) {
    *kept.at(key) = given;
  } else if (key == "driver") {
    settings.driver = driver_value(given);
  } else if (key == "mode") {
    settings.policy.mode = static_cast<Mode>(setting_choice(given, key, {"fix", "warn", "strict", "off"}));
  } else if (key == "format") {
    settings.format = static_cast<Format>(setting_choice(given, key, {"text", "json", "github"}));
  } else if (key == "ignore") {
    settings.policy.ignored = ignored_codes(given);
  } else {
    settings.log = given.as_path();
  }
}

}  // namespace

std::span<const SettingSpec> setting_specs() {
  return all_settings;
}

std::optional<bool> parse_switch(std::string_view text) {
  const std::string word = lower(trim(text));
  if (word == "on" || word == "true" || word == "yes" || word == "1") {
    return true;
  }
  return word == "off" || word == "false" || word == "no" || word == "0" ? std::optional(false)
                                                                         : std::nullopt;
}

void Given::reject(std::string_view problem) const {
  throw UsageError(cat(place, ": ", problem));
}

Settings load_settings(GivenSettings flags, const std::optional<os::Path>& shim_record) {
  Settings settings;
  settings.flags = flags;
  GivenSettings given = std::move(flags);
  GivenSettings shim;
  if (shim_record) {
    settings.shim = shim_record->parent_path();
    shim = settings_in(read_shim_settings(*shim_record), *shim_record);
    given.insert(shim.extract("toolkit"));
  }
  add_from_variables(given, settings.findings);
  given.merge(nearest_config(settings.findings));
  given.merge(shim);
  for (const auto& [key, value] : given) {
    apply_setting(settings, key, value);
  }
  return settings;
}

}  // namespace safe_nvcc
