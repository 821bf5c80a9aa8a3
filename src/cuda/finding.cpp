#include "safe_nvcc/cuda/finding.hpp"

#include "safe_nvcc/support/lists.hpp"

namespace safe_nvcc {

std::string to_string(Severity severity) {
  return severity == Severity::note ? "note" : severity == Severity::warning ? "warning" : "error";
}

std::optional<Severity> parse_severity(std::string_view text) {
  for (const Severity severity : {Severity::note, Severity::warning, Severity::error}) {
    if (text == to_string(severity)) {
      return severity;
    }
  }
  return std::nullopt;
}

bool any_at_least(const Findings& findings, Severity severity) {
  return any_is(findings, [&](const Finding& finding) { return finding.severity >= severity; });
}

}  // namespace safe_nvcc
