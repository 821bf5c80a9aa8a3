#include <filesystem>
#include <set>

#include "safe_nvcc/checks/compat_parts.hpp"
#include "safe_nvcc/rules/compat.hpp"
#include "safe_nvcc/support/lists.hpp"

namespace safe_nvcc {
namespace {

constexpr std::size_t most_searched_headers = 2000;

/// What follows each `#include`, whatever comment or condition it is in.
std::vector<std::string_view> include_operands(std::string_view text) {
  std::vector<std::string_view> operands;
  for (std::string_view line : split(text, "\n")) {
    const std::size_t hash = line.find('#');
    line = hash == std::string_view::npos ? "" : trim(line.substr(hash + 1));
    if (consume(line, "include")) {
      operands.push_back(trim(line));
    }
  }
  return operands;
}

/// A quick guess that errs towards yes, which spares most compiles a run of the preprocessor.
bool may_include(const std::string& source, const Strings& prefixes, const Command& command,
                 const Context& context) {
  Strings folders = command.list_values("include-path");
  extend(folders, command.list_values("system-include"));
  Strings pending{source};
  std::set<std::string> seen;
  bool suspect = command.has("pre-include");
  while (!suspect && !pending.empty()) {
    const std::filesystem::path file = pending.back();
    pending.pop_back();
    const auto text = seen.insert(file.string()).second
                          ? context.read_file(file.string(), largest_compat_source)
                          : std::nullopt;
    for (const std::string_view operand : text ? include_operands(*text) : std::vector<std::string_view>{}) {
      const bool is_computed = !operand.starts_with('"') && !operand.starts_with('<');
      const std::string_view name = is_computed ? "" : operand.substr(1, operand.find_first_of("\">", 1) - 1);
      suspect = suspect || is_computed ||
                any_is(prefixes, [&](const std::string& prefix) { return name.starts_with(prefix); });
      pending.push_back((file.parent_path() / name).lexically_normal().string());
      for (const std::string& folder : folders) {
        pending.push_back((std::filesystem::path(folder) / name).lexically_normal().string());
      }
    }
    suspect = suspect || seen.size() > most_searched_headers;
  }
  return suspect;
}

/// Preprocesses `source` as the command would, but for an arch that the toolkit is sure to take.
Strings preprocessing_of(const std::string& source, const Command& command, const Context& context) {
  static const Strings relevant{"define-macro",
                                "undefine-macro",
                                "include-path",
                                "system-include",
                                "pre-include",
                                "std",
                                "compiler-options",
                                "x",
                                "extended-lambda",
                                "expt-extended-lambda",
                                "allow-unsupported-compiler"};
  Strings arguments{"-E", source};
  for (const Item& item : command.items) {
    if (holds(relevant, item.name) || (item.name == "compiler-bindir" && !context.host->missing)) {
      extend(arguments, item.words);
    }
  }
  // Or it would stop at the first header that only our stubs have.
  if (!context.ignores("compat-apis") && *context.compat_setup->folder) {
    arguments.push_back("-I" + **context.compat_setup->folder);
  }
  return arguments;
}

struct DialectEdit {
  Edit edit;
  std::string old;  ///< "c++11"
};

/// nvcc's `-std`, and any that goes straight to the host compiler.
DialectEdit raised_dialects(const Command& command, const CompatDialectRule& rule) {
  DialectEdit raised;
  for (std::size_t at = 0; at < command.items.size(); ++at) {
    const Item& item = command.items[at];
    if (item.name != "std" && item.name != "compiler-options") {
      continue;
    }
    const Strings starts = item.name == "std" ? Strings{"c++"} : Strings{"-std=c++", "-std=gnu++"};
    Strings words = item.words;
    for (const std::string& start : starts) {
      for (const std::string& older : rule.older) {
        if (const std::size_t found = words.back().find(start + older); found != std::string::npos) {
          words.back().replace(found + start.size(), older.size(), rule.oldest);
          raised.old = "c++" + older;
          raised.edit.replace[at] = words;
        }
      }
    }
  }
  return raised;
}

}  // namespace

std::optional<Diagnosis> raise_dialect(const Command& command, const Context& context) {
  const Toolkit& toolkit = context.machine.toolkit;
  for (const CompatDialectRule* rule : compat_rules<CompatDialectRule>(context.rules, toolkit.version)) {
    DialectEdit raised = raised_dialects(command, *rule);
    for (const std::string& source : raised.edit.empty() ? Strings{} : compiled_sources(command)) {
      if (!may_include(source, rule->prefixes, command, context)) {
        continue;
      }
      const auto& failure_of = context.compat_setup->failure_of;
      if (!failure_of ||
          contains(failure_of(preprocessing_of(source, command, context)).value_or(""), rule->error)) {
        return compat_note(
            "compat-std",
            cat(in_quotes(source), " uses headers of ", toolkit, " that need C++", rule->oldest),
            std::move(raised.edit), "raised -std from " + raised.old);
      }
    }
  }
  return std::nullopt;
}

}  // namespace safe_nvcc
