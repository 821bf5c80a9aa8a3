#include "safe_nvcc/rules/row.hpp"

#include "safe_nvcc/rules/embedded.hpp"
#include "safe_nvcc/rules/rules.hpp"
#include "safe_nvcc/support/error.hpp"
#include "safe_nvcc/support/lists.hpp"

namespace safe_nvcc {
namespace {

/// Suggests the built-in value of the same column that is most like `text`.
std::string example_from_built_in_rules(std::string_view table, std::string_view key, std::string_view text) {
  const Rules built_in;
  Strings known;
  for (const Row& row : built_in.rows(table)) {
    extend(known, key.empty() ? Strings{row.id()} : row.list(key));
  }
  return did_you_mean(text, known);
}

}  // namespace

void Row::set(const Field& field) {
  std::erase_if(fields_, [&](const Field& old) { return old.key == field.key; });
  fields_.reserve(8);
  fields_.push_back(field);
}

const Row::Field* Row::field(std::string_view key) const {
  return find_first(fields_, [&](const Field& each) { return each.key == key; });
}

std::vector<std::string_view> Row::texts(std::string_view key) const {
  const Field* found = field(key);
  if (found == nullptr || found->values.empty()) {
    return {};
  }
  return split_exactly(found->values.substr(1), PackedTable::value_start);
}

std::optional<std::string_view> Row::single_text(std::string_view key) const {
  const Field* found = field(key);
  if (found == nullptr || found->values.empty()) {
    return std::nullopt;
  }
  if (found->values.find(PackedTable::value_start, 1) != std::string_view::npos) {
    reject(key, "must be one value, not a list");
  }
  return found->values.substr(1);
}

std::optional<std::size_t> Row::choice(std::string_view key, const Strings& choices) const {
  const auto text = single_text(key);
  if (!text) {
    return std::nullopt;
  }
  const auto found = std::find(choices.begin(), choices.end(), lower(trim(*text)));
  if (found == choices.end()) {
    reject(key, cat("cannot be ", in_quotes(*text), did_you_mean(*text, choices)));
  }
  return found - choices.begin();
}

void Row::reject(std::string_view key, std::string_view problem) const {
  const Field* blamed = field(key);
  if (blamed == nullptr) {
    blamed = find_first(fields_, [](const Field& each) { return !each.place.empty(); });
  }
  const std::string_view place =
      blamed == nullptr || blamed->place.empty() ? "built-in rules" : blamed->place;
  throw UsageError(cat(place, ": ", key.empty() ? "the id" : in_quotes(key), " of ", table_, ' ',
                       in_quotes(id_), ' ', problem));
}

void Row::reject_value(std::string_view key, std::string_view text) const {
  reject(key, cat("cannot be ", in_quotes(text), example_from_built_in_rules(table_, key, text)));
}

}  // namespace safe_nvcc
