// The scanner stops at each separator that a credential can follow: '=', a space or "://". It then
// looks at the text on both sides to decide what to hide. These rules need lookahead and
// lookbehind, which RE2 patterns do not have.
#include "engine/capture/redaction/credentials.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace recount::capture {
namespace {

constexpr auto npos = std::string_view::npos;

// The range of text to hide. An empty range means that there is no credential.
struct Span {
  std::size_t start = 0;
  std::size_t end = 0;
};

// Compares the end of the name, ignoring case, '-' and '_'. "secret" alone is not on the list,
// because such a value is usually the name of a Secret.
bool is_credential_name(std::string_view name) {
  constexpr std::array endings{"password", "passwd", "token", "apikey", "clientsecret"};
  constexpr std::size_t max_length = 15;
  std::string tail;
  for (const char character : name.substr(name.size() - std::min(name.size(), max_length))) {
    if (character != '-' && character != '_')
      tail += static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  }
  return std::ranges::any_of(endings, [&](const char* ending) { return tail.ends_with(ending); });
}

// Whether a URL's first '@' is in its path or query, and so does not end a login. `before_at` is
// the text between "://" and the '@'. A password may contain '/', so "user:pass/word" is a login.
// "host:8080/path" is not, because only digits follow its colon.
bool is_past_host(std::string_view before_at) {
  const std::string_view host = before_at.substr(0, before_at.find_first_of("/?#"));
  if (host == before_at) return false;
  const std::size_t colon = host.find(':');
  return colon == npos || host.starts_with('[') ||
         (!host.ends_with(':') && host.find_first_not_of("0123456789", colon + 1) == npos);
}

// Finds the text to hide in "scheme://user:password@host", where `separator` is the position of
// "://". That is normally the password. In an http or https URL it is the whole login, because the
// user name may be a token.
Span find_url_login(std::string_view text, std::size_t separator) {
  constexpr std::size_t max_length = 1024;
  const std::size_t start = separator + 3;
  std::string_view url = text.substr(start, max_length);
  url = url.substr(0, std::min(url.find("://"), url.find_first_of(" \t\n\"")));
  const std::size_t at = url.find('@');
  if (at == npos || url.substr(at).starts_with("@sha256:") || is_past_host(url.substr(0, at)))
    return {};
  const std::string_view login = url.substr(0, url.rfind('@', url.find_first_of("/?", at)));
  const std::string_view scheme = text.substr(0, separator);
  if (scheme.ends_with("http") || scheme.ends_with("https")) return {start, start + login.size()};
  const std::size_t colon = login.find(':');
  return colon == npos ? Span() : Span{start + colon + 1, start + login.size()};
}

// The characters that end an unquoted value. A password may contain any punctuation, so a
// punctuation mark ends the value only if the character before the name shows that the mark is
// syntax. For example, '&' ends a value in a URL's query.
std::string_view value_terminators(char before_name) {
  switch (before_name) {
    case '?':
    case '&': return " \t\n&\"'";
    case ';': return " \t\n;\"'";
    case '"': return " \t\n\"";
    case '\'': return " \t\n'";
    default: return " \t\n";
  }
}

bool is_name_character(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '-' ||
         character == '_' || character == '.';
}

// Finds the credential in NAME=VALUE or -NAME VALUE, where `separator` is the position of the '='
// or the space.
Span find_named_value(std::string_view text, std::size_t separator) {
  std::size_t name = separator;
  while (name > 0 && is_name_character(text[name - 1])) --name;
  const std::string_view rest = text.substr(separator + 1);
  const bool is_flag = text[name] == '-';
  if (text[separator] == ' ' && (!is_flag || rest.starts_with('-'))) return {};
  // Check the name before searching for the end of the value, so that scanning a long text takes
  // linear time.
  if (!is_credential(text.substr(name, separator - name), rest)) return {};
  for (const std::string_view quote : {"\"", "'", "\\\""}) {
    const std::size_t start = separator + 1 + quote.size();
    if (rest.starts_with(quote)) return {start, std::min(text.find(quote, start), text.size())};
  }
  // If the text starts with "--name=", it is one command-line argument, and all the rest is the
  // value.
  const bool is_one_argument = is_flag && name == 0 && text[separator] == '=';
  const std::string_view value = rest.substr(
      0, is_one_argument ? npos
                         : rest.find_first_of(value_terminators(name > 0 ? text[name - 1] : ' ')));
  if (!is_credential(text.substr(name, separator - name), value)) return {};
  return {separator + 1, separator + 1 + value.size()};
}

Span find_credential(std::string_view text, std::size_t separator) {
  if (text[separator] == '=' || text[separator] == ' ') return find_named_value(text, separator);
  return text.substr(separator).starts_with("://") ? find_url_login(text, separator) : Span();
}

}  // namespace

bool is_credential(std::string_view name, std::string_view value) {
  return !value.empty() && value != "true" && value != "false" && !value.starts_with("$(") &&
         !value.starts_with("${") && is_credential_name(name);
}

std::string without_credentials(std::string_view text) {
  std::string result;
  std::size_t copied = 0;
  for (std::size_t separator = 0; separator < text.size();
       separator = std::max(separator + 1, copied)) {
    const auto [start, end] = find_credential(text, separator);
    if (start == end) continue;
    result.append(text.substr(copied, start - copied)).append(hidden_marker);
    copied = end;
  }
  return result.append(text.substr(copied));
}

}  // namespace recount::capture
