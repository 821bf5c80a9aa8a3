#include "subcommand_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "safe_nvcc/os/console.hpp"
#include "safe_nvcc/support/error.hpp"

namespace safe_nvcc {
namespace {

std::vector<Subcommand> all_subcommands() {
  return {check_subcommand(),   inspect_subcommand(), smoke_subcommand(), doctor_subcommand(),
          explain_subcommand(), archs_subcommand(),   shim_subcommand(),  report_subcommand()};
}

std::string help_row(const std::string& left, std::string_view right, std::size_t width) {
  return cat("  ", left, std::string(width > left.size() ? width - left.size() : 1, ' '), right, '\n');
}

std::string overview() {
  std::string text =
      "safe-nvcc: a drop-in nvcc that repairs or explains builds that would not run on your GPU\n\n"
      "Usage:\n"
      "  safe-nvcc [--safe-KEY=VALUE]... NVCC_ARGS...    compile, as nvcc does; -arch=auto picks the archs\n"
      "  safe-nvcc [ccache] /path/to/nvcc NVCC_ARGS...   the same, as a compiler launcher\n"
      "  safe-nvcc COMMAND [--KEY VALUE]... ...          'safe-nvcc help COMMAND' tells more\n\n"
      "Commands:\n";
  for (const Subcommand& subcommand : all_subcommands()) {
    text += help_row(subcommand.name, subcommand.summary, 10);
  }
  text += help_row("version", "print safe-nvcc's version; --version and --help are nvcc's", 10);
  text += "\nSettings, also as SAFE_NVCC_KEY=VALUE or in safe-nvcc.toml:\n";
  for (const SettingSpec& spec : setting_specs()) {
    text += help_row(cat("--safe-", spec.key, spec.value_name.empty() ? "" : "=", spec.value_name), spec.help,
                     34);
  }
  return text;
}

/// Reads one subcommand's arguments.
class SubcommandLine {
 public:
  explicit SubcommandLine(const Subcommand& subcommand)
      : subcommand_(subcommand), app_(subcommand.summary, "safe-nvcc " + subcommand.name) {
    app_.allow_extras()->option_defaults()->take_last();
    app_.get_formatter()->column_width(34);
    for (const Subcommand::Option& option : subcommand.options) {
      add_own_option(option);
    }
    for (const SettingSpec& spec : setting_specs()) {
      if (app_.get_option_no_throw(cat("--", spec.key)) == nullptr) {
        add_setting(spec);
      }
    }
    const Subcommand::Operands& operands = subcommand.operands;
    if (!operands.name.empty()) {
      app_.footer(
          cat("Operands:\n", help_row(operands.name + (operands.many ? "..." : ""), operands.help, 32)));
    }
  }

  [[nodiscard]] std::string help() const { return app_.help(); }

  int run(Strings words, GivenSettings flags) {
    flags_ = std::move(flags);
    const auto dashes = std::find(words.begin(), words.end(), "--");
    Strings verbatim(dashes == words.end() ? dashes : dashes + 1, words.end());
    words.erase(dashes, words.end());
    try {
      Strings reversed = with_switch_values_joined(words);
      std::reverse(reversed.begin(), reversed.end());
      app_.parse(reversed);
    } catch (const CLI::CallForHelp&) {
      os::print(os::Stream::output, help());
      return exit_ok;
    } catch (const CLI::ParseError& error) {
      throw UsageError(cat(error.what(), "; see 'safe-nvcc help ", subcommand_.name, '\''));
    }
    request_.operands = app_.remaining();
    reject_unknown_options();
    extend(request_.operands, std::move(verbatim));
    check_operand_count();
    return subcommand_.run(request_, Session(load_settings(std::move(flags_))));
  }

 private:
  void add_own_option(const Subcommand::Option& option) {
    if (option.value_name.empty()) {
      app_.add_flag_callback(
          "--" + option.name, [this, &option] { request_.options[option.name]; }, option.help);
      return;
    }
    const auto take = [this, &option](const std::string& value) {
      if (!option.choices.empty() && !holds(option.choices, lower(value))) {
        throw UsageError(cat("--", option.name, " is ", or_list(option.choices), ", not ", in_quotes(value),
                             did_you_mean(value, option.choices)));
      }
      request_.options[option.name] = option.choices.empty() ? value : lower(value);
    };
    app_.add_option_function<std::string>("--" + option.name, take, option.help)
        ->type_name(option.choices.empty() ? option.value_name : join(option.choices, "|"));
  }

  void add_setting(const SettingSpec& spec) {
    const std::string name = cat("--", spec.key);
    const auto take = [this, name](const std::string& value) {
      flags_.insert_or_assign(name.substr(2), Given{std::string(trim(value)), name});
    };
    app_.add_option_function<std::string>(name, take, std::string(spec.help))
        ->type_name(spec.value_name.empty() ? "[on|off]" : std::string(spec.value_name))
        ->group("Settings");
  }

  /// A switch may stand alone, and must then not take an operand for its value.
  static Strings with_switch_values_joined(const Strings& words) {
    Strings joined;
    for (std::size_t i = 0; i < words.size(); ++i) {
      joined.push_back(words[i]);
      if (any_is(setting_specs(), [&](const SettingSpec& spec) {
            return spec.value_name.empty() && words[i] == cat("--", spec.key);
          })) {
        joined.back() +=
            '=' + (i + 1 < words.size() && parse_switch(words[i + 1]).has_value() ? words[++i] : "on");
      }
    }
    return joined;
  }

  void reject_unknown_options() const {
    for (const std::string& word : request_.operands) {
      if (word.size() > 1 && word.front() == '-') {
        const Strings names =
            map_each(app_.get_options(), [](const CLI::Option* option) { return option->get_name(); });
        throw UsageError(cat(subcommand_.name, " has no option ", in_quotes(word),
                             word.starts_with("--") ? did_you_mean(word.substr(0, word.find('=')), names)
                                                    : "; an operand that starts with a dash goes after --"));
      }
    }
  }

  void check_operand_count() const {
    const Subcommand::Operands& operands = subcommand_.operands;
    const std::size_t count = request_.operands.size();
    if (count == 0 && operands.required && !operands.name.empty()) {
      throw UsageError(cat(subcommand_.name, " needs ", operands.name, ": ", operands.help));
    }
    if (const std::size_t most = operands.name.empty() ? 0 : operands.many ? count : 1; count > most) {
      throw UsageError(cat(subcommand_.name, " did not expect ", in_quotes(request_.operands[most])));
    }
  }

  const Subcommand& subcommand_;
  CLI::App app_;
  Request request_;
  GivenSettings flags_;
};

}  // namespace

std::optional<int> run_subcommand(const WrapperArguments& arguments) {
  const Strings& words = arguments.for_nvcc;
  if (words.empty()) {
    os::print(os::Stream::error, overview());
    return exit_usage;
  }
  if (words[0].find_first_of("-./") != std::string::npos) {
    return std::nullopt;
  }
  if (words == Strings{"version"} || words == Strings{"help"}) {
    os::print(os::Stream::output, words[0] == "help" ? overview() : "safe-nvcc " SAFE_NVCC_VERSION "\n");
    return exit_ok;
  }
  const bool wants_help = words[0] == "help";
  const std::string& name = words[wants_help ? 1 : 0];
  const std::vector<Subcommand> subcommands = all_subcommands();
  const Subcommand* subcommand =
      find_first(subcommands, [&](const Subcommand& each) { return each.name == name; });
  if (subcommand == nullptr) {
    // nvcc takes no input without an extension, unless -x says what it is.
    const Strings names = map_each(subcommands, [](const Subcommand& each) { return each.name; });
    if (wants_help ||
        (any_is(names, [&](const std::string& each) { return edit_distance(each, name) <= 2; }) &&
         !os::real_path(name))) {
      throw UsageError(cat(in_quotes(name), " is not a command", did_you_mean(name, names)));
    }
    return std::nullopt;
  }
  return SubcommandLine(*subcommand)
      .run(wants_help ? Strings{"--help"} : Strings(words.begin() + 1, words.end()), arguments.flags);
}

}  // namespace safe_nvcc
