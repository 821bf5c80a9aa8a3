#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace safe_nvcc {

using Strings = std::vector<std::string>;

/// Appends text, a character, a number, or anything that has a `to_string`.
template <class T>
void append_text(std::string& out, const T& part) {
  if constexpr (std::is_convertible_v<const T&, std::string_view> || std::is_same_v<T, char>) {
    out += part;
  } else {
    using std::to_string;
    out += to_string(part);
  }
}

template <class... Parts>
std::string cat(const Parts&... parts) {
  std::string out;
  (append_text(out, parts), ...);
  return out;
}

/// `last` goes before the final item, and `between` before the others.
template <class Range>
std::string join(const Range& items, std::string_view between, std::string_view last) {
  std::string out;
  std::size_t index = 0;
  for (const auto& item : items) {
    if (index++ > 0) {
      out += index == std::size(items) ? last : between;
    }
    append_text(out, item);
  }
  return out;
}

template <class Range>
std::string join(const Range& items, std::string_view between) {
  return join(items, between, between);
}

/// "a, b and c"
template <class Range>
std::string and_list(const Range& items) {
  return join(items, ", ", " and ");
}

/// "a, b or c"
template <class Range>
std::string or_list(const Range& items) {
  return join(items, ", ", " or ");
}

/// The whole of `text` as a number.
template <class Integer = int>
std::optional<Integer> parse_number(std::string_view text, int base = 10) {
  Integer value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  if (error != std::errc{} || end != text.data() + text.size()) {
    return std::nullopt;
  }
  return value;
}

constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Removes `prefix` from the front of `text`, if it is there.
bool consume(std::string_view& text, std::string_view prefix);

std::string_view trim(std::string_view text, std::string_view blanks = " \t\r\n");
std::string lower(std::string_view text);
std::string upper(std::string_view text);

/// Splits at every one of `separators`, and drops empty pieces.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Splits at `separator`, and keeps empty pieces.
std::vector<std::string_view> split_exactly(std::string_view text, char separator);

std::size_t edit_distance(std::string_view a, std::string_view b);

/// "; did you mean 'x'?" for the closest candidate, or nothing when there are none.
std::string did_you_mean(std::string_view word, const Strings& candidates);

/// One line that is safe for a terminal: control characters and bytes that are not UTF-8 become \xNN.
std::string printable(std::string_view text);

/// A user's text in quotes for a message, cut short if it is long.
std::string in_quotes(std::string_view text);

/// Words as a person would type them at a POSIX shell. For display only.
std::string shell_display(const Strings& words);

/// 16 hex digits that change when `text` does. Not proof against an attacker.
std::string digest(std::string_view text);

}  // namespace safe_nvcc
