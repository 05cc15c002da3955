// The scanner looks at the text on both sides of each word to decide what to hide. These rules need
// lookahead and lookbehind, which RE2 patterns do not have.
#include "engine/capture/redaction/credentials.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "engine/capture/redaction/characters.hpp"
#include "engine/capture/redaction/named_values.hpp"
#include "engine/capture/redaction/names.hpp"
#include "engine/capture/redaction/randomness.hpp"

namespace recount::capture {
namespace redaction {
namespace {

bool is_url_character(char character) {
  return character != ' ' && character != '\t' && character != '\n' && character != '"';
}

// The URL that starts at `start`, which is after its "://".
std::string_view rest_of_url(std::string_view text, std::size_t start) {
  constexpr std::size_t max_length = 4096;
  std::size_t end = start;
  while (end < text.size() && end - start < max_length && is_url_character(text[end]) &&
         (text[end] != ':' || !text.substr(end).starts_with("://"))) {
    ++end;
  }
  return text.substr(start, end - start);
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

// Finds the password in "scheme://user:password@host". The whole login is hidden if the user name
// may be a token: in an http or https URL, or if there is no password.
TextRange find_url_login(std::string_view scheme, std::string_view url) {
  const std::size_t at = url.find('@');
  if (at == npos || url.substr(at).starts_with("@sha256:") || is_past_host(url.substr(0, at)))
    return {};
  const std::string_view login = url.substr(0, url.rfind('@', url.find_first_of("/?", at)));
  const std::size_t colon = login.find(':');
  if (colon == npos && scheme.ends_with("ssh")) return {};
  const bool is_whole = colon == npos || scheme.ends_with("http") || scheme.ends_with("https");
  return {is_whole ? 0 : colon + 1, login.size()};
}

// Finds a token in a URL's path, after a segment that names it: "/token/..." or "/bot123:...".
TextRange find_named_segment(std::string_view url, std::size_t path) {
  constexpr std::size_t shortest = 6;
  const auto is_word_character = [](char one) { return is_lower(one) || one == '-'; };
  bool follows_name = false;
  for (std::string_view rest = url.substr(path + 1); !rest.empty();) {
    const std::size_t start = url.size() - rest.size();
    const std::string_view segment = take_until(rest, "/");
    const bool is_bot =
        segment.starts_with("bot") && is_digit(char_at(segment, 3)) && includes(segment, ":");
    if (is_bot ||
        (follows_name && segment.size() >= shortest && !consists_of(segment, is_word_character)))
      return {start, start + segment.size()};
    // Vault and the clouds put the name of a secret after "/secret/".
    follows_name =
        segment != "secret" && consists_of(segment, is_letter) && ends_in_credential(segment);
  }
  return {};
}

// The path of a webhook is its credential, whatever the path looks like. So is a UUID at the end of
// a URL.
TextRange find_secret_path(std::string_view url) {
  const std::size_t path = url.find('/');
  if (path == npos || includes(url.substr(0, path), ".svc")) return {};
  url = url.substr(0, url.find_first_of("?'\\),", path));
  if (url.starts_with("hooks.")) return {path + 1, url.size()};
  if (const std::size_t hook = url.find("hook", path); hook != npos) {
    const std::size_t slash = url.find('/', hook);
    if (slash != npos) return {slash + 1, url.size()};
  }
  const std::size_t last = url.rfind('/') + 1;
  return starts_with_uuid(url.substr(last)) ? TextRange{last, url.size()}
                                            : find_named_segment(url, path);
}

// Finds what to hide in the URL whose "://" is at `separator`.
TextRange find_in_url(std::string_view text, std::size_t separator) {
  const std::size_t start = separator + 3;
  const std::string_view url = rest_of_url(text, start);
  TextRange found = find_url_login(text.substr(0, separator), url);
  if (found.empty() || found.of(url) == hidden_marker) found = find_secret_path(url);
  return {start + found.start, start + found.end};
}

// Finds the password in a login without a scheme, such as "app:password@tcp(db)" or Oracle's
// "thin:app/password@db". `at` is the position of the '@'.
TextRange find_bare_login(std::string_view text, std::size_t at) {
  constexpr std::size_t max_length = 256;
  const auto is_inside = [](char one) { return one > ' ' && !is_among(one, "\"'@"); };
  const std::string_view host = text.substr(at + 1, max_length);
  if (host.starts_with("sha256:") || host.starts_with("sha512:") || host.starts_with("sha1:"))
    return {};
  std::size_t start = at;
  while (at - start < max_length && is_inside(char_at(text, start - 1))) --start;
  const std::string_view login = text.substr(start, at - start);
  const std::size_t colon = login.find(':');
  if (colon == npos || includes(login, "://") || includes(login, hidden_marker)) return {};
  const std::size_t later = host.substr(0, host.find_first_of(" \t\n\"'/(,")).rfind('@');
  return {start + colon + 1, later == npos ? at : at + 1 + later};
}

TextRange find_pem_block(std::string_view text, std::size_t start) {
  constexpr std::string_view footer = "-----END";
  constexpr std::string_view dashes = "-----";
  const std::size_t last_line = text.find(footer, start);
  const std::size_t end = last_line == npos ? npos : text.find(dashes, last_line + footer.size());
  return {start, end == npos ? text.size() : end + dashes.size()};
}

// Finds what to hide in or after a run of token characters.
TextRange find_at_word(std::string_view text, TextRange word) {
  constexpr std::string_view header = "-----BEGIN";
  if (word.of(text).ends_with(header)) return find_pem_block(text, word.end - header.size());
  const TextRange value = find_named_value(text, word);
  return value.empty() ? find_random(text, word) : value;
}

// Finds what to hide at `here`, which is a run of token characters or one other character.
TextRange find_credential(std::string_view text, TextRange here) {
  const char first = text[here.start];
  TextRange found;
  if (is_token_character(first)) {
    found = find_at_word(text, here);
  } else if (first == '@') {
    found = find_bare_login(text, here.start);
  } else if (first == ':' && text.substr(here.start).starts_with("://")) {
    return find_in_url(text, here.start);
  } else if (first == '<' && text.substr(here.start).starts_with(hidden_marker)) {
    return find_second_value(text, here.start + hidden_marker.size());
  }
  if (!is_password_character(first) || is_password_character(char_at(text, here.start - 1)))
    return found;
  const TextRange password = find_random_password(text, here.start);
  if (password.empty() || password.end < found.end) return found;
  return {found.empty() ? password.start : std::min(found.start, password.start), password.end};
}

// Returns nothing if there is nothing to hide.
std::optional<std::string> hide_once(std::string_view text) {
  std::optional<std::string> result;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t next = std::max(at + 1, run_end(text, at, is_token_character));
    TextRange found = text[at] == ' ' ? TextRange() : find_credential(text, {at, next});
    found.start = std::max(found.start, copied);
    if (!found.empty() && found.of(text) != hidden_marker) {
      if (!result) result.emplace();
      result->append(text.substr(copied, found.start - copied)).append(hidden_marker);
      copied = found.end;
    }
    at = std::max(next, copied);
  }
  if (result) result->append(text.substr(copied));
  return result;
}

}  // namespace
}  // namespace redaction

std::string without_credentials(std::string_view text) {
  // A pass skips the text between a match's first character and the range that it hides, such as
  // the host before a webhook's path, so the next pass may find more.
  constexpr int max_passes = 6;
  std::string result(text);
  for (int pass = 0; pass < max_passes; ++pass) {
    std::optional<std::string> hidden = redaction::hide_once(result);
    if (!hidden) return result;
    result = std::move(*hidden);
  }
  return std::string(hidden_marker);
}

}  // namespace recount::capture
