#include "engine/capture/redaction/harmless.hpp"

#include <algorithm>

#include <recount/time.hpp>

#include "engine/capture/redaction/characters.hpp"
#include "engine/capture/redaction/credentials.hpp"
#include "engine/capture/redaction/randomness.hpp"

namespace recount::capture::redaction {
namespace {

constexpr std::size_t max_value_length = 512;

bool is_variable_reference(std::string_view value) {
  const bool is_enclosed = (value.starts_with("$(") && value.ends_with(')')) ||
                           (value.starts_with("${") && value.ends_with('}'));
  return is_enclosed && consists_of(value.substr(2, value.size() - 3),
                                    [](char one) { return is_alnum(one) || one == '_'; });
}

bool is_never_a_credential(std::string_view value) {
  constexpr std::size_t year_length = 4;
  return value.empty() || value == hidden_marker || value == "true" || value == "false" ||
         value == "True" || value == "False" || is_variable_reference(value) ||
         (char_at(value, year_length) == '-' && parse_time(value));
}

// A number, a quantity or a duration, such as "-1", "0.5", "25%", "512Mi" or "1h30m0s".
bool is_amount(std::string_view value) {
  static const WordSet units(
      "% n u m k K M G T P Ki Mi Gi Ti Pi KB MB GB TB KiB MiB GiB TiB kb mb gb g ns us ms s h d");
  constexpr std::size_t max_length = 15;  // a longer number may be a card number or a key
  if (value.starts_with('-')) value.remove_prefix(1);
  if (value.size() > max_length || !is_digit(char_at(value, 0))) return false;
  const auto is_numeric = [](char one) { return is_digit(one) || one == '.'; };
  while (!value.empty()) {
    const std::size_t unit = run_end(value, 0, is_numeric);
    const std::size_t end = run_end(value, unit, [&](char one) { return !is_numeric(one); });
    if (end > unit && !units.has(value.substr(unit, end - unit))) return false;
    value.remove_prefix(end);
  }
  return true;
}

bool is_schedule(std::string_view value) {
  static const WordSet macros("@hourly @daily @weekly @monthly @yearly");
  if (value.starts_with("@every ")) return is_amount(value.substr(value.find(' ') + 1));
  if (value.starts_with('@')) return macros.has(value);
  return includes(value, "*") &&
         consists_of(value, [](char one) { return is_digit(one) || is_among(one, "*/,-? "); });
}

// A range of versions, such as "^1.2.0" or ">=1.2.0 <2.0.0".
bool is_version_range(std::string_view value) {
  return is_among(value[0], "^~<>") && includes(value, ".") && consists_of(value, [](char one) {
           return is_digit(one) || is_among(one, "^~<>=.,|-*xv ");
         });
}

bool is_ipv6(std::string_view value) {
  return includes(value, "::") && !has_random_part(value) &&
         consists_of(value, [](char one) { return is_hex(one) || is_among(one, ":/[]"); });
}

// A run of letters and digits in a setting: "large", "8080", "t3", "2xlarge" or "v1beta1".
bool is_plain_segment(std::string_view segment) {
  constexpr std::size_t longest_code = 5;
  constexpr std::size_t longest_number = 14;  // a date and a time
  constexpr std::size_t longest_tag = 3;
  if (segment.size() <= longest_code) return true;
  if (consists_of(segment, is_digit)) return segment.size() <= longest_number;
  if (segment[0] == 'v' && is_digit(segment[1])) segment.remove_prefix(2);
  const std::size_t start = run_end(segment, 0, is_digit);
  const std::size_t end = run_end(segment, start, is_letter);
  if (start == segment.size()) return start <= longest_number;
  return start + segment.size() - end <= longest_tag &&
         run_end(segment, end, is_digit) == segment.size() &&
         is_words(segment.substr(start, end - start));
}

// A setting keeps to one style: "read-only", "READ_ONLY", "ReadOnly" or "Standard_D2s_v3".
bool has_one_style(std::string_view piece) {
  constexpr std::size_t longest_code = 3;
  if (std::ranges::none_of(piece, is_upper)) return true;
  const bool has_lower = std::ranges::any_of(piece, is_lower);
  const bool is_compound = piece.find_first_of("-_") != npos;
  while (!piece.empty()) {
    const std::string_view segment = take_until(piece, "-_");
    if (segment.size() <= longest_code) continue;
    if (has_lower && is_compound && !(is_upper(segment[0]) && is_lower(segment[1]))) return false;
    if (!is_words(segment.substr(0, segment.size() - (is_digit(segment.back()) ? 1 : 0))) &&
        (has_lower || is_digit(segment[0]) || segment.size() > 2 * longest_code)) {
      return false;
    }
  }
  return true;
}

// A part of a setting between slashes, dots and colons. It may end as a generated name does.
bool is_plain_piece(std::string_view piece) {
  constexpr std::size_t longest_suffix = 10;
  constexpr std::size_t cloud_id_length = 17;
  constexpr int max_codes = 2;
  if (!has_one_style(piece)) return false;
  int codes = 0;  // segments that are not words; a licence key consists of several
  for (bool is_first = true; !piece.empty(); is_first = false) {
    const std::string_view segment = take_until(piece, "-_+");
    const bool is_suffix = (segment.size() <= longest_suffix && is_generated_suffix(segment)) ||
                           (segment.size() == cloud_id_length && consists_of(segment, is_hex));
    if (!is_plain_segment(segment) && (is_first || !is_suffix)) return false;
    if (segment.size() > 3 && !is_words(segment)) ++codes;
  }
  return codes <= max_codes;
}

// A short plain setting, a resource name, a host or a path.
bool is_plain(std::string_view value) {
  if (has_token_prefix(value) ||
      !consists_of(value, [](char one) { return is_token_character(one) || one == ':'; })) {
    return false;
  }
  while (!value.empty()) {
    if (!is_plain_piece(take_until(value, "/.:"))) return false;
  }
  return true;
}

bool is_lower_name(std::string_view value) {
  return consists_of(value, [](char one) {
    return is_lower(one) || is_digit(one) || one == '-' || one == '.' || one == '/' || one == ':';
  });
}

// Whether "a:b" may be a user and a password, rather than a host and a port or an image and a tag.
bool may_be_login(std::string_view value) {
  static const WordSet schemes("system arn urn sha256");
  static const WordSet tags("latest stable alpine main");
  constexpr std::size_t port_digits = 5;
  const std::size_t colon = value.find(':');
  if (colon == npos) return false;
  const std::string_view user = value.substr(0, colon);
  std::string_view rest = value.substr(colon + 1);
  if (user.rfind('/') == 0 && (user == "/p" || ends_in_credential(user)))
    return true;  // a Windows flag
  if (includes(user, "/") || schemes.has(user) || tags.has(rest)) return false;
  if (rest.starts_with('v')) rest.remove_prefix(1);
  const std::size_t digits = run_end(rest, 0, is_digit);
  return digits == 0 || digits > port_digits || is_letter(char_at(rest, digits));
}

// Passwords that people choose: "hunter2", or "my-secret-value".
bool resembles_password(std::string_view value) {
  constexpr std::size_t longest_code = 6;  // "sha256"
  static const WordSet words("secret secrets password");
  if (value.size() <= longest_code || words.has(value) || includes(value, "/")) return false;
  return includes(value, "secret") || includes(value, "passw") || value == "changeme" ||
         (consists_of(value, is_alnum) && !consists_of(value, is_letter) &&
          (value[0] != 'v' || !is_digit(value[1])));
}

// An image with a digest, or with a commit as its tag.
bool is_pinned_image(std::string_view value) {
  const std::size_t colon = value.rfind(':');
  if (colon == npos || !consists_of(value.substr(colon + 1), is_hex)) return false;
  std::string_view name = value.substr(0, colon);
  if (name == "sha256" || name == "sha512") return true;
  if (!name.ends_with("@sha256"))
    return includes(name, "/") && is_lower_name(name) && is_plain(name);
  return is_lower_name(name.substr(0, name.rfind('@'))) ||
         is_plain(name.substr(0, name.rfind('@')));
}

// An e-mail address, or an address for scp or git.
bool is_address(std::string_view value) {
  const std::size_t at = value.find('@');
  if (at == npos) return false;
  const std::string_view user = value.substr(0, at);
  const std::string_view host = value.substr(at + 1);
  return user.find_first_of(":/") == npos && includes(host, ".") && is_plain(user) &&
         is_plain(host);
}

bool is_setting(std::string_view value, Suggests key) {
  if (value == "*" || is_amount(value)) return true;
  if (value.starts_with("*.")) value.remove_prefix(2);
  if (value.starts_with('-')) return false;  // a flag
  if (!is_plain(value)) return is_pinned_image(value) || is_address(value);
  return !may_be_login(value) &&
         (key == Suggests::name || key == Suggests::thing || !resembles_password(value));
}

// An entry of a Flux inventory, such as "shop_web_apps_Deployment".
bool is_object_id(std::string_view value) {
  static const WordSet short_groups("apps autoscaling batch policy");
  const std::size_t last = value.rfind('_');
  if (last == npos || !is_upper(char_at(value, last + 1)) ||
      !consists_of(value.substr(last + 1), is_alnum))
    return false;
  std::string_view names = value.substr(0, last);
  const std::size_t before_group = names.rfind('_');
  if (before_group == npos || names.find('_') == before_group) return false;
  const std::string_view group = names.substr(before_group + 1);
  if (!group.empty() && !includes(group, ".") && !short_groups.has(group)) return false;
  while (!names.empty()) {
    const std::string_view name = take_until(names, "_");
    if (!name.empty() && !is_lower_name(name)) return false;
  }
  return !has_token_prefix(value);
}

// A value that is harmless only because its key says that it identifies something.
bool is_identifier(std::string_view value, Suggests key) {
  const bool is_uuid = value.size() == uuid_length && starts_with_uuid(value);
  if (key == Suggests::id) return is_uuid || is_object_id(value);
  if (key == Suggests::digest) {
    // A digest may follow a name, as in "provider-aws-04ba5ac3fc37" or "main@sha1:04ba5ac3".
    const std::size_t start = value.find_last_of("-:") + 1;
    const std::string_view name = value.substr(0, std::min(value.find("@sha"), start));
    return is_uuid ||
           (consists_of(value.substr(start), is_hex) && (name.empty() || is_plain(name)) &&
            (!includes(name, ":") || name.starts_with("sha")));
  }
  if (key != Suggests::name || value.starts_with('-') || includes(value, "://")) return false;
  if (has_token_prefix(value) && has_random_part(value.substr(2))) return false;
  if (is_lower_name(value)) return true;
  if (!consists_of(value, [](char one) { return is_token_character(one) || one == ':'; }))
    return false;
  for (std::string_view rest = value; !rest.empty();) {
    const std::string_view piece = take_until(rest, "/.:");
    if (includes(piece, "_") && !has_one_style(piece)) return false;
  }
  return without_credentials(value) == value;
}

// Keeps a URL or a path with a query up to its first part that is not plain.
std::string harmless_part_of_url(std::string_view value) {
  const std::string url = without_credentials(value);
  const std::size_t scheme = url.starts_with('/') ? npos : url.find("://");
  std::string_view rest = std::string_view(url).substr(scheme == npos ? 0 : scheme + 3);
  bool follows_credential = false;
  while (!rest.empty()) {
    const std::size_t start = url.size() - rest.size();
    const std::string_view part = take_until(rest, "/?&=#;,@:");
    const bool is_kept = part.empty() || part == hidden_marker || is_variable_reference(part) ||
                         (!follows_credential && (is_plain(part) || is_amount(part)));
    if (!is_kept) return url.substr(0, start).append(hidden_marker);
    follows_credential =
        char_at(url, start + part.size()) == '/' && is_words(part) && ends_in_credential(part);
  }
  return url;
}

bool is_url(std::string_view value) {
  if (value.starts_with('/')) return includes(value, "?");
  const std::size_t separator = value.find("://");
  return separator != npos &&
         consists_of(value.substr(0, separator),
                     [](char one) {
                       return is_lower(one) || is_digit(one) || one == '+' || one == ':' ||
                              one == '-';
                     }) &&
         (value.starts_with("jdbc:") || value.find(':') == separator);
}

bool is_flag_name(std::string_view name) {
  if (!name.starts_with('-')) return false;
  // The JVM's flags, such as -Xmx512m and -XX:+UseG1GC.
  if (name.starts_with("-XX:")) return is_identifier(name.substr(1), Suggests::name);
  if (name.starts_with("-Xm") || name.starts_with("-Xss"))
    return name.size() > 4 && is_amount(name.substr(4));
  name.remove_prefix(std::min(name.find_first_not_of('-'), name.size()));
  return name.empty() || (!includes(name, ":") && is_plain(name));
}

// Whether the text before '=' is a name, and not the start of a password or of base64.
bool is_assignment(std::string_view value, std::size_t equals) {
  const std::string_view name = value.substr(0, equals);
  if (name.starts_with('-')) return is_flag_name(name);
  if (name.empty() || equals + 1 == value.size() || value[equals + 1] == '=') return false;
  return is_harmless(name, Suggests::name) && is_plain(name.substr(name.rfind(',') + 1)) &&
         !includes(name, ":");
}

// Keeps the names in "--set=a=b", and the value if it is harmless under all of them.
std::string harmless_part_of_argument(std::string_view value, Suggests key) {
  std::string kept;
  while (!is_harmless(value, key)) {
    if (key == Suggests::credential || value.size() > 4 * max_value_length)
      return kept.append(hidden_marker);
    if (is_url(value)) {
      const bool is_one_word = value.find_first_of(" \t\r\n\"") == npos;
      return kept.append(is_one_word ? harmless_part_of_url(value) : hidden_marker);
    }
    if (has_attached_password(value)) return kept.append("-p").append(hidden_marker);
    const std::size_t equals = value.find('=');
    if (equals == npos || !is_assignment(value, equals))
      return kept.append(is_flag_name(value) ? value : hidden_marker);
    const std::string_view name = value.substr(0, equals);
    key = is_credential_argument(name, value.substr(equals + 1)) ? Suggests::credential
                                                                 : suggestion_of(name);
    kept.append(value.substr(0, equals + 1));
    value.remove_prefix(equals + 1);
  }
  return kept.append(value);
}

// Whether the value is several harmless flags, such as "-Xmx1g -Dlog.level=debug".
bool is_list_of_flags(std::string_view value) {
  if (value.size() > max_value_length || !includes(value, " -")) return false;
  while (!value.empty()) {
    const std::string_view flag = take_until(value, " ");
    if (!flag.starts_with('-') || harmless_part_of_argument(flag, Suggests::nothing) != flag)
      return false;
  }
  return true;
}

}  // namespace

bool is_harmless(std::string_view value, Suggests key) {
  if (is_never_a_credential(value)) return true;
  if (key == Suggests::credential || value.size() > max_value_length) return false;
  if (is_identifier(value, key) || is_ipv6(value) || is_schedule(value) || is_version_range(value))
    return true;
  while (!value.empty()) {
    if (!is_setting(take_until(value, ","), key)) return false;
    if (value.starts_with(' ')) value.remove_prefix(1);
  }
  return true;
}

std::string harmless_part(std::string_view value, Suggests key) {
  if (key != Suggests::credential && is_list_of_flags(value)) return std::string(value);
  std::string kept = harmless_part_of_argument(value, key);
  const bool is_stable = kept == value || harmless_part_of_argument(kept, key) == kept;
  return is_stable ? kept : std::string(hidden_marker);
}

}  // namespace recount::capture::redaction
