#include "engine/capture/redaction/prose.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "engine/capture/redaction/randomness.hpp"

namespace recount::capture::redaction {
namespace {

constexpr std::size_t max_clause_length = 64;

// The text between the last colon, comma, equals sign or line break and `position`.
std::string_view clause_before(std::string_view text, std::size_t position) {
  const std::size_t length = std::min(position, max_clause_length);
  const std::string_view before = text.substr(position - length, length);
  return before.substr(before.find_last_of(":,=\n") + 1);
}

// Whether the clause says that an operation on the next word failed, and not one that used it.
bool reports_failure(std::string_view clause) {
  static constexpr auto phrases = std::to_array<std::string_view>(
      {"ailed to ", "nable to ", "annot ", "an't ", "ould not ", "ouldn't ", "rror "});
  return clause.ends_with(' ') && !includes(clause, " with ") && !includes(clause, " using ") &&
         std::ranges::any_of(phrases, [&](std::string_view one) { return includes(clause, one); });
}

// Whether the text starts as an error does: "exit status 1", "AccessDenied: ...", "x509: ...",
// "net/http: ...", "400 Bad Request" or `Bucket.example.com "a" not found`.
bool starts_as_error(std::string_view text) {
  constexpr std::size_t status_digits = 3;
  std::string_view first = take_until(text, " ");
  if (first.starts_with("invalid_")) return is_words(first.substr(first.find('_') + 1));
  if (first.size() == status_digits && consists_of(first, is_digit)) return true;
  if (text.empty() || text.starts_with("is ") || text.starts_with("was ")) return false;
  if (first.ends_with(':')) first.remove_suffix(1);
  static const WordSet packages("x509 asn1 oauth2 http2 pkcs8 pkcs12");
  while (!first.empty()) {
    const std::string_view part = take_until(first, "./");
    if (!is_words(part) && !packages.has(part)) return false;
  }
  return true;
}

// Whether the word is "namespace/name".
bool is_namespaced_name(std::string_view word) {
  return std::ranges::count(word, '/') == 1 && consists_of(word, [](char one) {
           return is_lower(one) || is_digit(one) || is_among(one, "-./");
         });
}

// Skips "for user bob: " or "for bob is ". Returns `start` if that is not there.
std::size_t after_owner(std::string_view text, std::size_t start) {
  const std::string_view rest = text.substr(start, max_clause_length);
  if (!rest.starts_with("for ") && !rest.starts_with("FOR ")) return start;
  for (const std::string_view link : {": ", " = ", " is "}) {
    const std::size_t end = rest.find(link);
    if (end != npos && std::ranges::count(rest.substr(0, end), ' ') <= 2)
      return start + end + link.size();
  }
  return start;
}

}  // namespace

std::string_view word_at(std::string_view text, std::size_t start) {
  const auto is_part = [](char one) { return is_letter(one) || one == '\''; };
  const std::size_t end = is_letter(char_at(text, start)) ? run_end(text, start, is_part) : start;
  const std::size_t after = is_among(char_at(text, end), ".,:;)\"") ? end + 1 : end;
  const bool is_alone = after >= text.size() || is_among(text[after], " \t\n");
  return is_alone ? text.substr(start, end - start) : "";
}

bool continues_sentence(std::string_view text, std::size_t start) {
  static const WordSet words(
      "a access after already an and are as at authentication authorization bad be because been "
      "before but by can can't cannot change changed client configmap connection contains context "
      "could couldn't denied dial did does doesn't during empty eof error exceeds expected expired "
      "failed failure field file for forbidden found from get given has have http if in incorrect "
      "internal into invalid is isn't it key length may mismatch missing must needs no none not of "
      "on open operation or permission please policy post provided put read rejected request "
      "required requires reset resource rotation rpc secret secrets server serviceaccount "
      "serviceaccounts set should specified status supplied that the this timed timeout to token "
      "too unable unauthorized unexpected unknown unsupported updated using value via wait waiting "
      "was "
      "were when which while will with without wrong yes "
      "check created expire expires generated hash rotated successfully update validation "
      "verification");
  std::string word(word_at(text, start));
  for (char& character : word) character = to_lower(character);
  return words.has(word);
}

bool is_cause_or_reference(std::string_view text, TextRange name, std::size_t start) {
  // A password may be an ordinary word, so it is not among these.
  static const WordSet nouns("token Token secret Secret secrets credential credentials key");
  const std::string_view noun = name.of(text);
  if (!nouns.has(noun) || start == name.end + 1) return false;
  const std::string_view clause = clause_before(text, name.start);
  const std::string_view rest = text.substr(start, 2 * max_clause_length);
  if (noun == "key" && (includes(clause, "non-existent ") || clause.ends_with("missing ")))
    return true;
  if (noun.ends_with("ecret") && is_namespaced_name(rest.substr(0, rest.find_first_of(" ,:"))))
    return true;
  return reports_failure(clause) && starts_as_error(rest);
}

std::size_t after_linking_words(std::string_view text, std::size_t start) {
  // A value may follow these directly.
  static const WordSet links("is was be to from value BY = - -> =>");
  // These need a colon or another link after them.
  static const WordSet fillers(
      "has will set changed now provided supplied given used received entered header");
  constexpr int max_words = 4;
  std::size_t value = after_owner(text, start);
  std::string_view rest = text.substr(value, max_clause_length);
  std::size_t at = value;
  for (int count = 0; count < max_words && includes(rest, " "); ++count) {
    std::string_view word = take_until(rest, " ");
    const bool is_first = at == start;
    at += word.size() + 1;
    const bool has_colon = word.ends_with(':');
    if (has_colon) word.remove_suffix(1);
    const bool is_remark = has_colon && word.starts_with('(') && word.ends_with(')');
    // "token from web-1" names a source, unlike "token changed from ...".
    if (is_first && (word == "to" || word == "from")) break;
    if (!is_remark && !links.has(word) && !fillers.has(word)) break;
    if (has_colon || links.has(word)) value = at;
  }
  return value;
}

}  // namespace recount::capture::redaction
