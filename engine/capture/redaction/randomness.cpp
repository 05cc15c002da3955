#include "engine/capture/redaction/randomness.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

namespace recount::capture::redaction {
namespace {

// For each letter, the letters that often follow it in technical English, as a bit mask. About half
// of the pairs in random text are not among these, against 1 in 40 in words.
constexpr std::array<std::uint32_t, 26> usual_successors = [] {
  constexpr std::array<std::string_view, 26> letters{"abcdefgiklmnprstuvwxyz",
                                                     "abcdefijlmoprsuy",
                                                     "abcdefhiklmoprstuy",
                                                     "abcdefgilmnoprstuy",
                                                     "abcdefgiklmnopqrstuvwxy",
                                                     "abcdefilorstu",
                                                     "aceghilmnorsu",
                                                     "aeimortuy",
                                                     "abcdefgklmnoprstvxz",
                                                     "aeosu",
                                                     "aeilnsuw",
                                                     "abcdefilnopstuvy",
                                                     "abcdeilmopstuy",
                                                     "acdefgiklmnopstuvy",
                                                     "abcdfgijklmnoprstuvwx",
                                                     "acdefhiloprstuy",
                                                     "lu",
                                                     "abcdefgiklmnoprstuvwy",
                                                     "acdefghiklmnopqrstuwy",
                                                     "abcdefhilmnoprstuwy",
                                                     "abcdefgilmnoprstx",
                                                     "aeio",
                                                     "adehilnors",
                                                     "aceipty",
                                                     "aeimnpst",
                                                     "aeio"};
  std::array<std::uint32_t, 26> masks{};
  for (std::size_t first = 0; first < masks.size(); ++first) {
    for (const char second : letters[first]) masks[first] |= 1U << (second - 'a');
  }
  return masks;
}();

bool is_usual_pair(char first, char second) {
  const std::uint32_t mask = usual_successors[static_cast<std::size_t>(to_lower(first) - 'a')];
  return (mask >> (to_lower(second) - 'a') & 1U) != 0;
}

// Counts what is unlike words in a run of letters and digits: unusual pairs of letters, words of
// one or two letters in camel case, and numbers between letters.
std::size_t count_oddities(std::string_view text) {
  std::size_t oddities = 0;
  for (std::size_t at = 1; at < text.size(); ++at) {
    const char before = text[at - 1];
    const char here = text[at];
    if (is_digit(before) || is_digit(here)) {
      oddities += is_digit(before) != is_digit(here) ? 1U : 0U;
    } else if (is_upper(here) && (is_lower(before) || is_lower(char_at(text, at + 1)))) {
      const std::size_t length = run_end(text, at + 1, is_lower) - at;
      const bool is_acronym = is_upper(char_at(text, at + 1));
      oddities += length <= 2 && !is_acronym ? 1U : 0U;
    } else if (!is_usual_pair(before, here)) {
      ++oddities;
    }
  }
  return oddities;
}

// Counts the capitalised words of four letters or more, as in "ipv6CidrBlock".
std::size_t count_camel_words(std::string_view text) {
  std::size_t words = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_upper(text[at])) continue;
    const std::string_view word = text.substr(at, run_end(text, at + 1, is_lower) - at);
    if (word.size() >= 4 && word.find_first_of("aeiouy") != npos && count_oddities(word) == 0)
      ++words;
  }
  return words;
}

// Whether the words before a hexadecimal number say that it identifies content or a container.
bool announces_digest(std::string_view before) {
  static constexpr auto words = std::to_array<std::string_view>(
      {"sha1", "sha256", "sha512", "containerd", "cri-o", "docker", "container", "sandbox",
       "commit", "revision", "digest", "containerID", "ContainerID", "rendered-master",
       "rendered-worker"});
  for (int skipped = 0; skipped < 4 && !before.empty() && !is_alnum(before.back()); ++skipped)
    before.remove_suffix(1);
  return std::ranges::any_of(words, [&](std::string_view word) { return before.ends_with(word); });
}

// An Event's name is its object's name, a dot, and a time in hexadecimal. A bootstrap token has the
// same form, with exactly six characters before the dot.
bool is_event_suffix(std::string_view text, TextRange digits) {
  constexpr std::size_t length = 16;
  constexpr std::size_t token_id_length = 6;
  const std::size_t dot = digits.start - 1;
  return digits.end - digits.start == length && text[digits.start] == '1' &&
         char_at(text, dot) == '.' && dot > token_id_length &&
         is_token_character(text[dot - token_id_length - 1]);
}

// Whether a run of letters and digits looks random.
bool is_random_segment(std::string_view text, TextRange range) {
  constexpr std::size_t shortest_mixed = 8;
  constexpr std::size_t shortest = 12;
  constexpr std::size_t longest_number = 20;
  constexpr std::size_t longest_suffix = 15;  // a truncated name joins two suffixes
  constexpr std::size_t cloud_id_length = 17;
  const std::string_view segment = range.of(text);
  if (segment.size() < shortest_mixed) return false;
  if (segment.size() < shortest && std::ranges::none_of(segment, is_upper)) return false;
  if (consists_of(segment, is_digit) && segment.size() <= longest_number) return false;
  const bool is_mixed =
      std::ranges::any_of(segment, is_upper) && std::ranges::any_of(segment, is_lower);
  if (!is_mixed && segment.size() < shortest) return false;
  const bool is_suffix = char_at(text, range.start - 1) == '-';
  if (is_suffix && segment.size() <= longest_suffix && is_generated_suffix(segment)) return false;
  if (consists_of(segment, [](char character) { return is_hex(to_lower(character)); })) {
    const bool is_cloud_id = is_suffix && segment.size() == cloud_id_length;
    return !is_cloud_id && !is_event_suffix(text, range) &&
           !announces_digest(text.substr(0, range.start));
  }
  if (segment.starts_with("0xc0")) return false;  // a pointer that Go printed
  // The end of a time, as in "01T10" or "20260101T100000Z".
  if (consists_of(segment, [](char one) { return is_digit(one) || one == 'T' || one == 'Z'; }))
    return segment.size() > longest_number;
  const std::size_t allowed = 2 + segment.size() / 16;
  const std::size_t oddities = count_oddities(segment);
  return oddities > allowed && oddities > allowed + 2 * count_camel_words(segment);
}

// Whether a part of a run between slashes and dots looks random.
bool is_random_piece(std::string_view text, TextRange piece) {
  constexpr std::size_t uuid_start_length = 8;
  // The configuration of a MachineConfigPool is named after its digest.
  if (piece.of(text).starts_with("rendered-")) return false;
  const std::string_view bounded = text.substr(0, piece.end);
  for (std::size_t at = piece.start; at < piece.end;) {
    const std::size_t end = run_end(bounded, at, is_alnum);
    const bool is_uuid = end - at == uuid_start_length && starts_with_uuid(bounded.substr(at));
    if (!is_uuid && is_random_segment(text, {at, end})) return true;
    at = (is_uuid ? at + uuid_length : end) + 1;
  }
  return false;
}

bool is_piece_character(char character) { return character != '/' && character != '.'; }

}  // namespace

bool is_words(std::string_view letters) {
  constexpr std::size_t longest_abbreviation = 4;
  return consists_of(letters, is_letter) && (letters.size() <= longest_abbreviation ||
                                             count_oddities(letters) <= 1 + letters.size() / 9);
}

bool is_generated_suffix(std::string_view text) {
  return consists_of(text, [](char one) { return is_among(one, "bcdfghjklmnpqrstvwxz2456789"); });
}

bool starts_with_uuid(std::string_view text) {
  constexpr std::string_view shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  if (text.size() < uuid_length || text[8] != '-' || is_alnum(char_at(text, uuid_length)))
    return false;
  return std::ranges::equal(shape, text.substr(0, uuid_length), [](char wanted, char found) {
    return wanted == '-' ? found == '-' : is_hex(to_lower(found));
  });
}

bool has_token_prefix(std::string_view text) {
  static constexpr auto prefixes = std::to_array<std::string_view>(
      {"ghp_",   "gho_",  "ghu_",  "ghs_",   "ghr_",    "github_pat_", "glpat-", "glrt-",
       "glsa_",  "xoxb-", "xoxp-", "xoxa-",  "xapp-",   "sk-",         "sk_",    "rk_live_",
       "whsec_", "AKIA",  "ASIA",  "AIza",   "ya29.",   "GOCSPX-",     "hvs.",   "hvb.",
       "eyJ",    "SG.",   "hf_",   "shpat_", "dop_v1_", "dckr_pat_",   "tskey-", "AGE-SECRET-"});
  constexpr std::size_t shortest = 12;
  return text.size() >= shortest && std::ranges::any_of(prefixes, [&](std::string_view prefix) {
           return text[0] == prefix[0] && text.starts_with(prefix);
         });
}

TextRange find_random(std::string_view text, TextRange run) {
  constexpr std::size_t shortest = 8;
  while (run.end > run.start && text[run.end - 1] == '.') --run.end;
  if (run.end - run.start < shortest) return {};
  const std::string_view bounded = text.substr(0, run.end);
  const std::size_t padded = run_end(text, run.end, [](char one) { return one == '='; });
  const bool is_padded = padded > run.end && !is_token_character(char_at(text, padded)) &&
                         !is_among(char_at(text, padded), "\"'<\\");
  // Base64 has slashes, so a token may begin before the first piece that looks random. It is taken
  // to begin after the last piece that is a lower-case name.
  std::size_t start = run.start;
  for (std::size_t at = run.start; at < run.end;) {
    const TextRange piece{at, run_end(bounded, at, is_piece_character)};
    if (has_token_prefix(bounded.substr(at)) || is_random_piece(text, piece))
      return {start, is_padded ? padded : run.end};
    at = piece.end + 1;
    if (start == piece.start && std::ranges::none_of(piece.of(text), is_upper)) start = at;
  }
  // Short base64 gives itself away by its padding.
  const bool is_base64 = is_padded && (padded - run.start) % 4 == 0 && !is_words(run.of(text)) &&
                         consists_of(run.of(text), is_alnum);
  return is_base64 ? TextRange{run.start, padded} : TextRange();
}

TextRange find_random_password(std::string_view text, std::size_t start) {
  constexpr std::size_t shortest = 10;
  constexpr std::size_t most_oddities = 4;
  const std::size_t end = run_end(text, start, is_password_character);
  const std::string_view word = text.substr(start, end - start);
  if (word.size() < shortest || std::ranges::none_of(word.substr(1), is_upper) ||
      std::ranges::none_of(word, is_lower)) {
    return {};
  }
  std::size_t oddities = 0;
  std::size_t first = npos;
  for (std::size_t at = 0; at < word.size();) {
    const std::size_t stop = run_end(word, at, is_alnum);
    const std::string_view segment = word.substr(at, stop - at);
    const bool follows_symbol = is_among(char_at(word, at - 1), "!#$*^~+");
    // Words, generated suffixes and percent-encoding do not count.
    if (follows_symbol ||
        (std::ranges::any_of(segment, is_upper) && !starts_with_uuid(word.substr(at)) &&
         char_at(word, at - 1) != '%' && (segment.size() <= 4 || !is_words(segment)))) {
      const std::size_t count = count_oddities(segment) + (follows_symbol ? 1 : 0);
      if (count > 0 && segment.size() < 2 * shortest) {
        first = std::min(first, at);
        oddities += count;
      }
    }
    at = stop + 1;
  }
  if (oddities <= most_oddities || oddities <= most_oddities + 2 * count_camel_words(word))
    return {};
  // Keep the host and the folders of a path.
  const std::size_t slash = word.rfind('/', first);
  const bool has_folder = slash != npos && std::ranges::none_of(word.substr(0, slash), is_upper);
  return {start + (has_folder ? slash + 1 : 0), word.ends_with('.') ? end - 1 : end};
}

bool has_random_part(std::string_view text) {
  for (std::size_t at = 0; at < text.size();) {
    const TextRange run{at, run_end(text, at, is_token_character)};
    if (!find_random(text, run).empty()) return true;
    at = run.end + 1;
  }
  return false;
}

}  // namespace recount::capture::redaction
