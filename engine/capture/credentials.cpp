#include "engine/capture/credentials.hpp"

#include <algorithm>
#include <array>

#include <boost/algorithm/string/predicate.hpp>

namespace recount::capture {
namespace {

constexpr auto npos = std::string_view::npos;

struct Span {
  std::size_t start = 0;
  std::size_t end = 0;
};

// In "scheme://user:password@host". An image, as in "docker://app:1@sha256:...", has that shape.
Span password_before(std::string_view text, std::size_t at) {
  constexpr std::size_t longest = 1024;
  const std::string_view before = text.substr(0, at).substr(at - std::min(at, longest));
  const std::size_t user = before.find_last_of("/ \t\n\"") + 1;
  const std::size_t colon = before.find(':', user);
  if (colon == npos || !before.substr(0, user).ends_with("://") ||
      text.substr(at).starts_with("@sha256:"))
    return {};
  return {at - before.substr(colon + 1).size(), at};
}

Span value_after(std::string_view text, std::size_t equals) {
  if (!names_credential(text.substr(0, equals))) return {};
  const std::string_view value = text.substr(equals + 1);
  const bool is_quoted = value.starts_with('"') || value.starts_with('\'');
  const std::size_t start = equals + (is_quoted ? 2 : 1);
  const std::size_t end = text.find_first_of(is_quoted ? value.substr(0, 1) : " \t\n&;\"'", start);
  return {start, std::min(end, text.size())};
}

}  // namespace

bool names_credential(std::string_view name) {
  // Not "secret" alone, which is mostly the name of a Secret.
  constexpr std::array endings{"password", "passwd", "token",         "api-key",
                               "api_key",  "apikey", "client-secret", "client_secret"};
  return std::ranges::any_of(endings, [&](std::string_view ending) {
    return boost::iends_with(name, ending, std::locale::classic());
  });
}

std::string without_credentials(std::string_view text) {
  std::string hidden;
  std::size_t done = 0;
  for (std::size_t at = text.find_first_of("@="); at != npos;
       at = text.find_first_of("@=", std::max(at + 1, done))) {
    const auto [start, end] = text[at] == '@' ? password_before(text, at) : value_after(text, at);
    if (start == end) continue;
    // A password may itself have an '@', which has then been taken for its end.
    if (start >= done) hidden.append(text.substr(done, start - done)).append(hidden_marker);
    done = end;
  }
  return hidden.append(text.substr(done));
}

}  // namespace recount::capture
