#include "safe_nvcc/report/findings.hpp"

#include <nlohmann/json.hpp>

#include "safe_nvcc/report/json.hpp"
#include "safe_nvcc/support/lists.hpp"
#include "safe_nvcc/support/text.hpp"

namespace safe_nvcc {
namespace {

std::string compiler_line(Severity severity, std::string_view text, bool colour) {
  const std::string_view hue = severity == Severity::error     ? "31"
                               : severity == Severity::warning ? "35"
                                                               : "36";
  const std::string label = colour ? cat("\033[1;", hue, 'm', severity, ":\033[0m") : cat(severity, ':');
  return cat("safe-nvcc: ", label, ' ', printable(text), '\n');
}

std::string as_compiler_text(const Finding& finding, bool colour) {
  const std::string place = finding.location ? cat(*finding.location, ": ") : "";
  return compiler_line(finding.severity, cat(place, finding.message, " [", finding.code, ']'), colour) +
         (finding.fix.empty() ? "" : compiler_line(Severity::note, finding.fix, colour));
}

/// As GitHub's runner unescapes it. In a property, colons and commas would end the value.
std::string workflow_escaped(std::string_view text, bool is_property) {
  const Strings lines = map_each(split_exactly(text, '\n'), printable);
  std::string out;
  for (const char c : join(lines, "\n")) {
    out += c == '%'                  ? "%25"
           : c == '\n'               ? "%0A"
           : c == ':' && is_property ? "%3A"
           : c == ',' && is_property ? "%2C"
                                     : cat(c);
  }
  return out;
}

std::string as_workflow_command(const Finding& finding) {
  std::string properties;
  if (finding.location) {
    properties = cat("file=", workflow_escaped(finding.location->file, true), ',');
    properties += finding.location->line > 0 ? cat("line=", finding.location->line, ',') : "";
  }
  const std::string text =
      cat(finding.message, " [", finding.code, ']', finding.fix.empty() ? "" : "\n", finding.fix);
  return cat("::", finding.severity == Severity::note ? "notice" : to_string(finding.severity), ' ',
             properties, "title=safe-nvcc ", workflow_escaped(finding.code, true),
             "::", workflow_escaped(text, false), '\n');
}

}  // namespace

std::string render_finding(const Finding& finding, Format format, bool colour) {
  switch (format) {
    case Format::json:
      return dump_json(finding_json(finding), -1);
    case Format::github:
      return as_workflow_command(finding);
    default:
      return as_compiler_text(finding, colour);
  }
}

std::string render_error(std::string_view message) {
  return compiler_line(Severity::error, message, false);
}

}  // namespace safe_nvcc
