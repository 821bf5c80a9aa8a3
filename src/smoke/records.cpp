#include "safe_nvcc/smoke/records.hpp"

namespace safe_nvcc {

ChildRecord::ChildRecord(std::string_view line) {
  for (const std::string_view field : split_exactly(line, field_start)) {
    fields_.emplace_back(field);
  }
}

std::vector<ChildRecord> ChildRecord::read_all(std::string_view output) {
  std::vector<ChildRecord> records;
  for (const std::string_view line :
       split(output.substr(0, output.rfind(record_end) + 1), {&record_end, 1})) {
    records.push_back(ChildRecord(line));
  }
  return records;
}

std::string ChildRecord::text(std::size_t field) const {
  return field + 1 < fields_.size() ? fields_[field + 1] : "";
}

void ChildRecord::add_field(std::string& line, std::string_view text) {
  line += field_start;
  for (const char c : text) {
    line += c == record_end || c == field_start ? '?' : c;
  }
}

}  // namespace safe_nvcc
