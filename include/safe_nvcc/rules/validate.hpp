#pragma once

#include "safe_nvcc/rules/rules.hpp"

namespace safe_nvcc {

/// Reads every table that a user's file touched, so that a wrong value is refused at once and not
/// on the day that it is first needed. Throws UsageError.
void validate_rules(const Rules& rules);

}  // namespace safe_nvcc
