#include "safe_nvcc/cmdline/grammar.hpp"

#include "safe_nvcc/support/text.hpp"

namespace safe_nvcc {

Grammar::Grammar(const std::vector<OptionSpec>& options)
    : long_names_(options.size()), short_names_(options.size()) {
  for (const OptionSpec& option : options) {
    long_names_.emplace(option.name, &option);
    if (!option.short_name.empty()) {
      short_names_.emplace(option.short_name, &option);
    }
  }
}

bool Grammar::Match::takes(std::string_view next) const {
  if (option == nullptr || value || option->takes == Takes::nothing) {
    return false;
  }
  return option->takes != Takes::optional_value || !next.starts_with('-');
}

Grammar::Match Grammar::match(std::string_view word) const {
  if (!consume(word, "-")) {
    return {};
  }
  const bool is_long = consume(word, "-");
  const Names& names = is_long ? long_names_ : short_names_;
  const std::size_t equals = word.find('=');
  if (const auto exact = names.find(word.substr(0, equals)); exact != names.end()) {
    if (equals == std::string_view::npos) {
      return {exact->second, std::nullopt};
    }
    return exact->second->takes == Takes::nothing ? Match{} : Match{exact->second, word.substr(equals + 1)};
  }
  const auto glued = names.find(word.substr(0, 1));
  if (!is_long && glued != names.end() && glued->second->takes == Takes::glued_value) {
    return {glued->second, word.substr(1)};
  }
  return {};
}

}  // namespace safe_nvcc
