#include "safe_nvcc/smoke/diagnosis.hpp"

#include "safe_nvcc/probe/driver_api.hpp"
#include "safe_nvcc/rules/errors.hpp"

namespace safe_nvcc {
namespace {

constexpr std::string_view broken_driver_cure =
    "look for NVRM and Xid lines in `dmesg`, then reboot or reinstall the driver";

/// A sentence of the rules, as findings have it.
std::string as_clause(std::string_view sentence) {
  std::string text(trim(sentence, " ."));
  if (text.size() > 1 && text.substr(1, 1) == lower(text.substr(1, 1))) {
    text.replace(0, 1, lower(text.substr(0, 1)));
  }
  return text;
}

}  // namespace

std::optional<DriverVersion> Evidence::library_version() const {
  const std::string file = around.library_file.filename().string();
  std::string_view name = file;
  const auto version = consume(name, "libcuda.so.") ? DriverVersion::parse(name) : std::nullopt;
  return version && version->has_minor_part() && version->major_part() > 1 ? version : std::nullopt;
}

std::optional<Driver> Evidence::driver() const {
  auto version = around.nvml.driver ? around.nvml.driver : library_version();
  version = version ? version : around.kernel.module;
  return version || trial.cuda ? std::optional(Driver{version, trial.cuda}) : std::nullopt;
}

std::string Evidence::error_text(int code) const {
  const ErrorRule* error = find_error(rules, code);
  return error != nullptr ? to_string(*error) : cat("error ", code);
}

Finding diagnose_death(const Death& death, std::chrono::seconds time_limit, const std::string& where) {
  if (death.ending.timed_out) {
    return {"driver-failed", Severity::error,
            cat("the driver hung in ", death.call, where, ": no answer after ", time_limit.count(), " s"),
            cat(broken_driver_cure, "; if it is only slow, raise --timeout")};
  }
  return {"driver-failed", Severity::error,
          cat("the driver crashed in ", death.call, where,
              death.ending.signal != 0 ? cat(" (signal ", death.ending.signal, ')')
                                       : cat(" (status ", death.ending.status, ')')),
          std::string(broken_driver_cure)};
}

Finding diagnose_other_error(const Evidence& evidence, const CallError& error, const std::string& where) {
  Finding finding{"driver-failed", Severity::error,
                  cat(error.call, " failed", where, " with ", evidence.error_text(error.code)),
                  std::string(broken_driver_cure)};
  // The rules' causes are about programs, apart from those of the system's own errors.
  const ErrorRule* rule = find_error(evidence.rules, error.code);
  if (rule != nullptr && (error.code >= driver_api::CUDA_ERROR_SYSTEM_NOT_READY ||
                          error.code == driver_api::CUDA_ERROR_JIT_COMPILER_NOT_FOUND)) {
    finding.message += rule->cause.empty() ? "" : ": " + as_clause(rule->cause);
    if (!rule->cure.empty() && !contains(rule->cure, "doctor")) {
      finding.fix = as_clause(rule->cure);
    }
  }
  return finding;
}

}  // namespace safe_nvcc
