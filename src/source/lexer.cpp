#include "safe_nvcc/source/lexer.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "safe_nvcc/support/text.hpp"

namespace safe_nvcc::source {
namespace {

enum class Letter : std::uint8_t { other, single, compound, quote, digit, name };

constexpr std::array<Letter, 256> letters = [] {
  std::array<Letter, 256> table{};
  for (std::size_t c = 0; c < table.size(); ++c) {
    const bool alphabetic = (c | 0x20U) >= 'a' && (c | 0x20U) <= 'z';
    if (alphabetic || c == '_' || c == '$' || c >= 0x80) {
      table[c] = Letter::name;
    }
  }
  const auto set = [&](std::string_view characters, Letter letter) {
    for (const char c : characters) {
      table[static_cast<unsigned char>(c)] = letter;
    }
  };
  set("0123456789", Letter::digit);
  set("()[]{},;?~.", Letter::single);
  set("+-*/%&|^!=<>:#", Letter::compound);
  set("\"'", Letter::quote);
  return table;
}();

Letter letter_of(char c) {
  return letters[static_cast<unsigned char>(c)];
}

bool continues_name(char c) {
  return letter_of(c) >= Letter::digit;
}

}  // namespace

void Lexer::next(Token& token) {
  skip_blanks();
  const char* const start = at_;
  token = {start, nullptr, 0, codes::end, line_, file_};
  switch (letter_of(*at_)) {
    case Letter::name:
      token.code = read_name(token);
      break;
    case Letter::single:
      token.code = static_cast<unsigned char>(*at_++);
      break;
    case Letter::compound:
      token.code = read_punctuator();
      break;
    case Letter::digit:
      skip_number();
      token.code = codes::number;
      break;
    case Letter::quote:
      token.code = *at_ == '"' ? codes::string : codes::other;
      skip_quoted(*at_);
      break;
    case Letter::other:
      if (at_ != end_ && *at_ != '\n') {
        ++at_;
        token.code = codes::other;
      }
      break;
  }
  token.size = static_cast<std::uint32_t>(at_ - start);
  at_line_start_ = false;
}

std::vector<Token> Lexer::rest_of_line() {
  in_directive_ = true;
  std::vector<Token> tokens;
  Token token;
  for (next(token); token.code != codes::end; next(token)) {
    tokens.push_back(token);
  }
  in_directive_ = false;
  return tokens;
}

bool Lexer::skip_to_directive() {
  Token token;
  do {
    next(token);
  } while (token.code != codes::end && token.code != codes::directive);
  return token.code == codes::directive;
}

void Lexer::skip_blanks() {
  while (true) {
    const char* at = at_;
    while (*at == ' ' || *at == '\t') {
      ++at;
    }
    at_ = at;
    if (*at == '\n' && !in_directive_) {
      ++at_;
      ++line_;
      at_line_start_ = true;
    } else if (*at == '/' && at[1] == '/') {
      skip_line_comment();
    } else if (*at == '/' && at[1] == '*') {
      skip_block_comment();
    } else if (*at == '\\' && at[1 + std::strspn(at + 1, " \t")] == '\n') {
      move_to(at + 2 + std::strspn(at + 1, " \t"));
    } else if (*at == '\f' || *at == '\v') {
      ++at_;
    } else {
      return;
    }
  }
}

void Lexer::skip_line_comment() {
  while (true) {
    const std::string_view rest(at_, end_);
    const std::string_view line = rest.substr(0, rest.find('\n'));
    at_ += line.size();
    if (at_ == end_ || !trim(line, " \t").ends_with('\\')) {
      return;
    }
    ++at_;
    ++line_;
  }
}

void Lexer::skip_block_comment() {
  // Banners are full of stars, and slashes are few.
  const std::string_view rest(at_, end_);
  std::size_t slash = rest.find('/', 3);
  while (slash != std::string_view::npos && rest[slash - 1] != '*') {
    slash = rest.find('/', slash + 1);
  }
  move_to(slash == std::string_view::npos ? end_ : at_ + slash + 1);
}

void Lexer::skip_number() {
  while (continues_name(*at_) || *at_ == '.' || (*at_ == '\'' && continues_name(at_[1])) ||
         ((*at_ == '-' || *at_ == '+') && (at_[-1] == 'e' || at_[-1] == 'E'))) {
    ++at_;
  }
}

void Lexer::skip_quoted(char quote) {
  // One that is not closed ends with its line, like an apostrophe in text under `#if 0`.
  for (++at_; at_ != end_ && *at_ != '\n';) {
    const char c = *at_++;
    if (c == quote) {
      return;
    }
    if (c == '\\' && at_ != end_) {
      move_to(at_ + 1);
    }
  }
}

void Lexer::skip_raw_string() {
  constexpr std::size_t longest_delimiter = 16;
  const std::string_view rest(at_ + 1, end_);
  const std::size_t open = rest.substr(0, longest_delimiter + 1).find('(');
  if (open == std::string_view::npos) {
    skip_quoted('"');
    return;
  }
  const std::string closing = cat(')', rest.substr(0, open), '"');
  const std::size_t close = rest.find(closing, open);
  move_to(close == std::string_view::npos ? end_ : rest.data() + close + closing.size());
}

Code Lexer::read_name(Token& token) {
  const char* at = at_ + 1;
  while (continues_name(*at)) {
    ++at;
  }
  const std::string_view name(at_, at);
  at_ = at;
  if (*at == '"' && (name == "R" || name == "LR" || name == "uR" || name == "UR" || name == "u8R")) {
    skip_raw_string();
    return codes::string;
  }
  token.symbol = &(*symbols_)[name];
  return codes::name;
}

Code Lexer::read_punctuator() {
  const char* const start = at_++;
  const char first = *start;
  if (first == '#' && at_line_start_ && !in_directive_) {
    return codes::directive;
  }
  if ((first == '<' || first == '>') && *at_ == first) {
    // Editors reformat a launch to `k << <1, 32 >> >()`, which nvcc takes.
    ++at_;
    const char* const third = at_ + std::strspn(at_, " ");
    if (*third == first) {
      at_ = third + 1;
      return first == '<' ? codes::launch_open : codes::launch_close;
    }
    at_ += *at_ == '=' ? 1 : 0;
  } else if (*at_ == first ? contains("+-&|=:#", {start, 1})
                           : (*at_ == '=' && first != ':') || (first == '-' && *at_ == '>')) {
    ++at_;
  }
  return punctuator({start, at_});
}

void Lexer::move_to(const char* place) {
  const std::string_view passed(at_, place);
  for (std::size_t at = passed.find('\n'); at != std::string_view::npos; at = passed.find('\n', at + 1)) {
    ++line_;
  }
  at_ = place;
}

}  // namespace safe_nvcc::source
