#include "engine/capture/redaction/named_values.hpp"

#include <algorithm>
#include <initializer_list>

#include "engine/capture/redaction/credentials.hpp"
#include "engine/capture/redaction/names.hpp"
#include "engine/capture/redaction/prose.hpp"
#include "engine/capture/redaction/randomness.hpp"

namespace recount::capture::redaction {
namespace {

bool is_blank(char character) { return character == ' ' || character == '\t'; }
bool is_backslash(char character) { return character == '\\'; }

// Whether `word` equals `lower`, ignoring case.
bool is_spelled(std::string_view word, std::string_view lower) {
  return std::ranges::equal(word, lower, {}, to_lower);
}

// The length of the quote at `position` with the backslashes that escape it, or 0.
std::size_t quote_length(std::string_view text, std::size_t position) {
  const std::size_t quote = run_end(text, position, is_backslash);
  const char found = char_at(text, quote);
  return found == '"' || found == '\'' || found == '`' ? quote + 1 - position : 0;
}

// The text between the quote at `start` and the next quote that is escaped as deeply.
TextRange quoted_range(std::string_view text, std::size_t start) {
  const std::size_t length = quote_length(text, start);
  const char quote = text[start + length - 1];
  std::size_t backslashes = 0;
  for (std::size_t at = start + length; at < text.size(); ++at) {
    if (text[at] == quote && backslashes % (2 * length) == length - 1)
      return {start + length, at + 1 - length};
    backslashes = is_backslash(text[at]) ? backslashes + 1 : 0;
  }
  return {start + length, text.size()};
}

// Whether a JSON or Go container starts the text: {...}, [...] or map[...].
bool starts_with_container(std::string_view text) {
  return text.starts_with('{') || text.starts_with('[') || text.starts_with("map[");
}

// The end of a container. Go writes the type first, as in map[string]interface {}{"a":1}.
std::size_t container_end(std::string_view text, std::size_t start) {
  int depth = 0;
  for (std::size_t at = start; at < text.size(); ++at) {
    if (text[at] == '{' || text[at] == '[') ++depth;
    if ((text[at] != '}' && text[at] != ']') || --depth > 0) continue;
    const char next = char_at(text, at + 1);
    if (!is_letter(next) && next != '{' && next != '[') return at + 1;
  }
  return text.size();
}

// Whether the text starts with something that is never a credential.
bool starts_with_placeholder(std::string_view text) {
  static const WordSet literals("true false True False null nil");
  constexpr std::size_t longest = 6;
  const std::string_view start = text.substr(0, longest);
  return text.starts_with(hidden_marker) || text.starts_with("$(") || text.starts_with("${") ||
         text.starts_with("<nil>") || literals.has(start.substr(0, run_end(start, 0, is_alnum)));
}

// The value at `start`: the inside of its quotes, a container, or the text up to a terminator.
TextRange value_range(std::string_view text, std::size_t start, std::string_view terminators) {
  if (start >= text.size()) return {};
  const std::size_t quote = quote_length(text, start);
  if (starts_with_placeholder(text.substr(start + quote))) return {};
  if (quote > 0) return quoted_range(text, start);
  if (starts_with_container(text.substr(start))) return {start, container_end(text, start)};
  return {start, std::min(text.find_first_of(terminators, start), text.size())};
}

// The characters that end an unquoted value. A password may contain any punctuation, so a
// punctuation mark ends the value only if the character before the name shows that the mark is
// syntax. For example, '&' ends a value in a URL's query.
std::string_view value_terminators(char before_name) {
  switch (before_name) {
    case '?':
    case '&': return " \t\n&\"'";
    case ';': return "\n;\"'";
    case '"': return " \t\n\"";
    case '\'': return " \t\n'";
    default: return " \t\n";
  }
}

// Whether only indentation precedes `position` on its line, in a text of several lines.
bool starts_line(std::string_view text, std::size_t position) {
  while (is_blank(char_at(text, position - 1))) --position;
  return char_at(text, position - 1) == '\n';
}

// A name, the separator after it, and the position of its value.
struct Assignment {
  TextRange name;
  bool is_name_quoted = false;
  // '=', ':', ' ', '>' after an XML tag, '%' in encoded text, or 0 if no value can follow.
  char separator = '\0';
  std::size_t value = 0;
};

// The length of the first of `choices` that starts the text, or 0.
std::size_t prefix_length(std::string_view text, std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (text.starts_with(choice)) return choice.size();
  }
  return 0;
}

// The position of the text of an XML element, if `name` is in its opening tag. Otherwise 0.
std::size_t element_text_start(std::string_view text, TextRange name) {
  constexpr std::size_t max_tag_length = 200;
  std::size_t start = name.start;
  if (char_at(text, start - 1) == ':') {  // skip the namespace
    --start;
    while (is_alnum(char_at(text, start - 1))) --start;
  }
  if (char_at(text, start - 1) != '<' || text[start] == '/') return 0;
  const std::size_t close = text.substr(name.end, max_tag_length).find('>');
  return close == npos || text[name.end + close - 1] == '/' ? 0 : name.end + close + 1;
}

Assignment read_assignment(std::string_view text, TextRange name) {
  constexpr std::size_t max_colour_length = 8;
  if (const std::size_t start = element_text_start(text, name))
    return {.name = name, .separator = '>', .value = start};
  const std::size_t quote = quote_length(text, name.end);
  std::size_t at = name.end + quote;
  if (char_at(text, at) == ']') ++at;
  if (quote > 0 && char_at(text, at) == '>')  // <entry key="password">
    return {.name = name, .separator = '>', .value = at + 1};
  if (char_at(text, at) == '\x1b')  // the end of a terminal colour
    at += text.substr(at, max_colour_length).find('m') + 1;
  const std::size_t next = run_end(text, at, is_blank);
  Assignment found{.name = name,
                   .is_name_quoted = quote > 0,
                   .separator = next > at ? ' ' : '\0',
                   .value = next};
  const std::string_view rest = text.substr(next);
  if (rest.empty()) return {};
  if (is_alnum(rest[0])) return found;
  // The kubelet writes: failed for volume "api-token" : cause
  if (quote > 0 && next > at && rest.starts_with(": ") && is_letter(char_at(rest, 2))) return {};
  const auto followed_by = [&](char separator, std::size_t length) {
    found.separator = separator;
    found.value = run_end(text, next + length, is_blank);
    return found;
  };
  if (const std::size_t length =
          prefix_length(rest, {"=>", "->", ":=", "=", "%3D", "%3d", "%22%3A",
                               "&quot;:", "\\u0022:", "\\u003d", "\\u003e", "&gt;"}))
    return followed_by(length > 3 ? '%' : '=', length);
  if (rest[0] == ':')
    return rest.starts_with("://") || rest.starts_with("::") ? Assignment() : followed_by(':', 1);
  if (rest[0] == '(' && next == name.end && ends_in_credential(name.of(text)))
    return followed_by('=', 1);
  if (rest[0] != ',' || quote == 0 || quote_length(text, run_end(text, next + 1, is_blank)) == 0)
    return found;
  // The items of a list: ["--token", "..."] or ('password', '...').
  found.is_name_quoted = false;
  return followed_by(' ', 1);
}

// Whether a validation error quotes a field that may hold a credential, as in
// `spec.password: Invalid value: "..."`. `before` is the text before the word "value".
bool quotes_hidden_field(std::string_view before) {
  constexpr std::size_t max_length = 200;
  before = before.substr(before.size() - std::min(before.size(), max_length));
  const std::size_t colon = before.rfind(": ");
  if (colon == npos || before.find(' ', colon + 2) + 1 != before.size()) return false;
  const std::string_view path = before.substr(0, colon).substr(before.rfind(' ', colon) + 1);
  return path.ends_with(".value") || includes(path, ".args") || includes(path, ".command") ||
         path.starts_with("data") || (ends_in_credential(path) && !path.ends_with(".key"));
}

// The lines of the YAML block whose key is `found`: those that are indented further, or are items.
TextRange block_range(std::string_view text, const Assignment& found) {
  const std::size_t key = found.name.start;
  if (char_at(text, found.value) != '\n' || (key > 0 && !starts_line(text, key))) return {};
  const std::size_t indentation = key == 0 ? 0 : key - text.rfind('\n', key) - 1;
  std::size_t end = found.value;
  while (end < text.size()) {
    const std::size_t first = run_end(text, end + 1, is_blank);
    const std::size_t depth = first - end - 1;
    if (depth < indentation || (depth == indentation && char_at(text, first) != '-')) break;
    end = std::min(text.find('\n', first), text.size());
  }
  return {run_end(text, found.value + 1, is_blank), end};
}

// Whether the name is a field that holds free-form values, in an object that the message quotes.
bool is_free_form_field(std::string_view text, const Assignment& found) {
  static const WordSet containers(
      "data Data stringData StringData binaryData args Args command Command annotations "
      "Annotations env");
  const std::string_view name = found.name.of(text);
  if (containers.has(name))
    return starts_with_container(text.substr(found.value)) || !block_range(text, found).empty();
  if (name != "value" && name != "Value") return false;
  const std::string_view before = text.substr(0, found.name.start);
  const bool is_prose = before.ends_with(' ') && is_letter(char_at(before, before.size() - 2));
  return !is_prose || quotes_hidden_field(before);
}

// The value of an Authorization header is a scheme and a token.
TextRange authorization_range(std::string_view text, std::size_t start) {
  if (prefix_length(text.substr(start), {"Digest ", "OAuth ", "Signature "}) > 0)
    return value_range(text, start, "\n");
  const std::size_t scheme_end = run_end(text, start, is_alnum);
  const bool has_scheme =
      char_at(text, scheme_end) == ' ' && is_words(text.substr(start, scheme_end - start));
  return value_range(text, has_scheme ? scheme_end + 1 : start, " \t\n\"'");
}

TextRange find_after_colon(std::string_view text, const Assignment& found) {
  const std::string_view name = found.name.of(text);
  const std::size_t start = found.value;
  if (quote_length(text, start) > 0) return value_range(text, start, "");
  if (!starts_line(text, found.name.start) &&
      (continues_sentence(text, start) || is_cause_or_reference(text, found.name, start))) {
    return {};
  }
  if (const TextRange block = block_range(text, found); !block.empty()) return block;
  if (found.is_name_quoted) return value_range(text, start, " \t\n,}");
  if (!ends_in_credential(name) && !starts_with_container(text.substr(start))) {
    // Not "oauth-server:443", nor "oauth-server: progressing".
    if (start == found.name.end + 1 || (!word_at(text, start).empty() && includes(name, "-")))
      return {};
  }
  if (includes(name, "/") && start == found.name.end + 1) return {};  // an image and its tag
  // A YAML value may be on the following lines.
  if (is_among(char_at(text, start), "|>")) return {start, text.size()};
  if (char_at(text, start) == '\n' && ends_in_credential(name)) {
    const std::size_t next = run_end(text, start + 1, is_blank);
    const TextRange line = value_range(text, next, "\n");
    if (next > start + 1 || !includes(line.of(text), " ")) return line;
  }
  if (is_spelled(last_word(name), "authorization")) return authorization_range(text, start);
  if (is_spelled(last_word(name), "cookie")) return value_range(text, start, "\n\"'");
  if (starts_line(text, found.name.start)) return value_range(text, start, "\n");
  return value_range(text, start, value_terminators(char_at(text, found.name.start - 1)));
}

TextRange find_after_equals(std::string_view text, const Assignment& found) {
  const std::string_view name = found.name.of(text);
  if (is_spelled(last_word(name), "authorization")) return authorization_range(text, found.value);
  // A quota counts Secrets: "used: secrets=10".
  if ((name == "secrets" || name == "count/secrets") && found.name.start > 0 &&
      is_among(text[found.name.start - 1], " ,") &&
      is_among(char_at(text, run_end(text, found.value, is_digit)), {", \0", 3})) {
    return {};
  }
  // If the text starts with "--name=", it is one argument, and all the rest is the value.
  if (found.name.start == 0 && name.starts_with('-')) return value_range(text, found.value, "");
  if (starts_line(text, found.name.start)) return value_range(text, found.value, "\n");
  if (is_blank(text[found.value - 1]) && continues_sentence(text, found.value)) return {};
  return value_range(text, found.value, value_terminators(char_at(text, found.name.start - 1)));
}

// The next word or quoted text, of limited length.
std::string_view peek_value(std::string_view text, std::size_t start) {
  constexpr std::size_t max_length = 128;
  const std::string_view rest = text.substr(start + quote_length(text, start), max_length);
  return rest.substr(0, rest.find_first_of(" \t\n\"'\\"));
}

// Whether the text could be the name of a Secret or of one of its keys.
bool is_reference_name(std::string_view value) {
  while (!value.empty() && is_among(value.back(), ":,;)]")) value.remove_suffix(1);
  const bool is_mixed =
      std::ranges::any_of(value, is_upper) && std::ranges::any_of(value, is_lower);
  return value.empty() || value.starts_with('[') || is_words(value) ||
         (consists_of(value, is_token_character) && !is_mixed && !starts_with_uuid(value));
}

// Finds what `echo` writes to another command or a file, as in "echo x | docker login".
TextRange find_piped_text(std::string_view text, std::size_t start) {
  start += prefix_length(text.substr(start), {"-n "});
  const TextRange value = value_range(text, start, " \t\n|");
  const std::size_t next = run_end(text, value.end + quote_length(text, value.end), is_blank);
  return is_among(char_at(text, next), "|>") ? value : TextRange();
}

// Whether the name is that of a variable for a credential, such as DB_PASSWORD or accessToken.
bool is_credential_variable(std::string_view name) {
  return (includes(name, "_") || name.ends_with("Password") || name.ends_with("Token")) &&
         ends_in_credential(name);
}

// Whether the text goes on with a small number or with ordinary words, as in "token 2 of 3".
bool is_count_or_words(std::string_view text, std::size_t start) {
  const std::string_view value = peek_value(text, start);
  return (value.size() <= 3 && consists_of(value, is_digit)) || is_words(word_at(text, start));
}

// Finds the value in a sentence, such as `password is x`, `invalid token "x"` or `Bearer x`.
TextRange find_in_sentence(std::string_view text, const Assignment& found) {
  static const WordSet passwords(
      "password Password PASSWORD passwd passphrase Passphrase passcode pwd PIN requirepass "
      "masterauth AUTH Bearer");
  static const WordSet tokens(
      "token Token bearer Basic apikey apiKey credential credentials login pin pass pw psk PSK jwt "
      "JWT cookie signature");
  static const WordSet keys("key Key secret Secret");
  static const WordSet kinds_of_key("api API Api access Access client license private shared");
  const std::string_view name = found.name.of(text);
  const std::string_view before = text.substr(0, found.name.start);
  std::size_t start = found.value;
  if (is_spelled(name, "identified") && is_spelled(text.substr(start, 3), "by "))
    return value_range(text, start + 3, " \t\n;");
  if (name == "echo") return find_piped_text(text, start);
  if (name == "Authorization" && text.substr(start).starts_with("header: "))
    return find_after_colon(text, {.name = found.name, .value = text.find(' ', start) + 1});
  const bool is_password = passwords.has(name) || name.ends_with("Password");
  const bool is_key = keys.has(name);
  if (!is_password && !is_key && !is_credential_variable(name) && !tokens.has(name)) return {};
  // In "couldn't find key password in Secret shop/db", the name is that of a key.
  if (before.ends_with("key ") && quote_length(text, start) == 0) return {};
  // "token for web: ..." and "secret for web: ..." go on with a cause.
  if (is_password || !text.substr(start).starts_with("for "))
    start = after_linking_words(text, start);
  start += prefix_length(text.substr(start), {"value="});
  const bool is_linked = start > found.value;
  if (char_at(text, start) == '(' && !is_key) ++start;
  if (continues_sentence(text, start) || is_among(char_at(text, start), "-(")) return {};
  const std::string_view value = peek_value(text, start);
  if (is_key && !(before.ends_with(' ') && kinds_of_key.has(last_word(before)))) {
    if (is_linked ? is_words(word_at(text, start)) : is_reference_name(value)) return {};
  } else if (!is_password && !is_linked && is_count_or_words(text, start)) {
    return {};
  }
  return value_range(text, start, " \t\n\"");
}

// The parameters that sign or authorise a URL, apart from those that any name would give away.
bool is_signed_parameter(std::string_view text, TextRange name) {
  static const WordSet parameters("code ticket hash sign s k t");
  return is_among(char_at(text, name.start - 1), "?&") && parameters.has(name.of(text));
}

}  // namespace

TextRange find_second_value(std::string_view text, std::size_t first_end) {
  const std::size_t quote = quote_length(text, first_end);
  const std::string_view rest = text.substr(first_end + quote);
  // In <entry key="password">, the attribute was hidden as the value of "key".
  if (quote > 0 && rest.starts_with('>')) return value_range(text, first_end + quote + 1, "<\n");
  const std::size_t arrow = prefix_length(rest, {" -> ", " => "});
  const std::size_t words =
      prefix_length(rest, {" to ", " but got ", ", got ", " does not match "});
  const std::size_t start = first_end + quote + arrow + words;
  const bool is_linked = arrow > 0 || (words > 0 && quote > 0 && quote_length(text, start) > 0);
  return is_linked && char_at(text, start) != '(' ? value_range(text, start, " \t\n") : TextRange();
}

TextRange find_named_value(std::string_view text, TextRange word) {
  const std::string_view name = word.of(text);
  const bool is_flag = name.starts_with('-') && char_at(text, word.start - 1) != '>';
  const bool is_quoted_password =
      name == "-p" && quote_length(text, word.end) > 0 && char_at(text, word.start - 1) == ' ';
  if (is_flag && (is_quoted_password || has_attached_password(name)))
    return value_range(text, word.start + 2, " \t\n\"");
  const Assignment found = read_assignment(text, word);
  if (found.separator == '\0') return {};
  if (found.separator == ' ') {
    if (found.is_name_quoted) return {};
    if (!is_flag) return find_in_sentence(text, found);
    if (continues_sentence(text, found.value)) return {};
    return is_credential_argument(name, peek_value(text, found.value))
               ? value_range(text, found.value, " \t\n\"")
               : TextRange();
  }
  if (is_free_form_field(text, found)) {
    const TextRange block = block_range(text, found);
    return block.empty() ? value_range(text, found.value, " \t\n") : block;
  }
  const std::string_view last_part = name.substr(name.rfind('/') + 1);
  if (suggestion_of(last_part) != Suggests::credential && !is_signed_parameter(text, word))
    return {};
  if (found.separator == '%') return value_range(text, found.value, " \t\n");
  if (found.separator == '>') return value_range(text, found.value, "<");
  return found.separator == ':' ? find_after_colon(text, found) : find_after_equals(text, found);
}

}  // namespace recount::capture::redaction
