#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "safe_nvcc/support/text.hpp"

namespace safe_nvcc {

/// How a child process reports: a record for each step as it goes, so that what it learnt outlives it.
class ChildRecord {
 public:
  template <class... Fields>
  static std::string write(std::string_view kind, const Fields&... fields) {
    std::string line(kind);
    (add_field(line, cat(fields)), ...);
    return line + record_end;
  }

  /// A last record that was cut short is left out.
  static std::vector<ChildRecord> read_all(std::string_view output);

  [[nodiscard]] bool is(std::string_view kind) const { return fields_.front() == kind; }
  /// Fields count from 0. One that is not there is empty, or 0.
  [[nodiscard]] std::string text(std::size_t field) const;
  [[nodiscard]] int number(std::size_t field) const { return parse_number(text(field)).value_or(0); }

 private:
  static constexpr char record_end = '\x1e';
  static constexpr char field_start = '\x1f';

  explicit ChildRecord(std::string_view line);
  static void add_field(std::string& line, std::string_view text);

  Strings fields_;
};

}  // namespace safe_nvcc
