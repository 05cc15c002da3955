#include "engine/capture/kube/credentials.hpp"

#include <algorithm>
#include <array>
#include <cctype>

namespace recount::capture {
namespace {

constexpr auto npos = std::string_view::npos;

struct Span {
  std::size_t start = 0;
  std::size_t end = 0;
};

// Not by "secret" alone, which is mostly the name of a Secret.
bool names_credential(std::string_view name) {
  constexpr std::array endings{"password", "passwd", "token", "apikey", "clientsecret"};
  constexpr std::size_t longest = 15;
  std::string tail;
  for (const char character : name.substr(name.size() - std::min(name.size(), longest))) {
    if (character != '-' && character != '_')
      tail += static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
  }
  return std::ranges::any_of(endings, [&](const char* ending) { return tail.ends_with(ending); });
}

// Whether the '@' is in a path or a query. A password may have a '/', and is no port.
bool lacks_login(std::string_view before_at) {
  const std::string_view host = before_at.substr(0, before_at.find_first_of("/?#"));
  if (host == before_at) return false;
  const std::size_t colon = host.find(':');
  return colon == npos || host.starts_with('[') ||
         (!host.ends_with(':') && host.find_first_not_of("0123456789", colon + 1) == npos);
}

// In "scheme://user:password@host", given where "://" is. On the web the user may be a token.
Span login_after(std::string_view text, std::size_t mark) {
  constexpr std::size_t longest = 1024;
  const std::size_t start = mark + 3;
  std::string_view url = text.substr(start, longest);
  url = url.substr(0, std::min(url.find("://"), url.find_first_of(" \t\n\"")));
  const std::size_t at = url.find('@');
  if (at == npos || url.substr(at).starts_with("@sha256:") || lacks_login(url.substr(0, at)))
    return {};
  const std::string_view login = url.substr(0, url.rfind('@', url.find_first_of("/?", at)));
  const std::string_view scheme = text.substr(0, mark);
  if (scheme.ends_with("http") || scheme.ends_with("https")) return {start, start + login.size()};
  const std::size_t colon = login.find(':');
  return colon == npos ? Span() : Span{start + colon + 1, start + login.size()};
}

// A password may have any sign, so only the syntax that its name stands in can end it.
std::string_view closers_of(char opener) {
  switch (opener) {
    case '?':
    case '&': return " \t\n&\"'";
    case ';': return " \t\n;\"'";
    case '"': return " \t\n\"";
    case '\'': return " \t\n'";
    default: return " \t\n";
  }
}

bool is_in_name(char character) {
  return std::isalnum(static_cast<unsigned char>(character)) != 0 || character == '-' ||
         character == '_' || character == '.';
}

// Given where the '=' or the ' ' is.
Span value_after(std::string_view text, std::size_t mark) {
  std::size_t name = mark;
  while (name > 0 && is_in_name(text[name - 1])) --name;
  const std::string_view rest = text.substr(mark + 1);
  const bool is_flag = text[name] == '-';
  if (text[mark] == ' ' && (!is_flag || rest.starts_with('-'))) return {};
  // Before the value's end is sought, so that the search of a long text stays linear.
  if (!is_credential(text.substr(name, mark - name), rest)) return {};
  for (const std::string_view quote : {"\"", "'", "\\\""}) {
    const std::size_t start = mark + 1 + quote.size();
    if (rest.starts_with(quote)) return {start, std::min(text.find(quote, start), text.size())};
  }
  const bool is_one_argument = is_flag && name == 0 && text[mark] == '=';
  const std::string_view value = rest.substr(
      0, is_one_argument ? npos : rest.find_first_of(closers_of(name > 0 ? text[name - 1] : ' ')));
  if (!is_credential(text.substr(name, mark - name), value)) return {};
  return {mark + 1, mark + 1 + value.size()};
}

Span credential_after(std::string_view text, std::size_t mark) {
  if (text[mark] == '=' || text[mark] == ' ') return value_after(text, mark);
  return text.substr(mark).starts_with("://") ? login_after(text, mark) : Span();
}

}  // namespace

bool is_credential(std::string_view name, std::string_view value) {
  return !value.empty() && value != "true" && value != "false" && !value.starts_with("$(") &&
         !value.starts_with("${") && names_credential(name);
}

std::string without_credentials(std::string_view text) {
  std::string hidden;
  std::size_t done = 0;
  for (std::size_t mark = 0; mark < text.size(); mark = std::max(mark + 1, done)) {
    const auto [start, end] = credential_after(text, mark);
    if (start == end) continue;
    hidden.append(text.substr(done, start - done)).append(hidden_marker);
    done = end;
  }
  return hidden.append(text.substr(done));
}

}  // namespace recount::capture
