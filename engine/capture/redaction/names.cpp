#include "engine/capture/redaction/names.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "engine/capture/redaction/characters.hpp"

namespace recount::capture::redaction {
namespace {

std::string lowered(std::string_view word) {
  std::string lower(word);
  for (char& character : lower) character = to_lower(character);
  return lower;
}

// Removes and returns the last word of the name. The result is empty if no letter is left.
std::string_view take_last_word(std::string_view& name) {
  while (!name.empty() && !is_letter(name.back())) name.remove_suffix(1);
  std::size_t start = name.size();
  while (is_lower(char_at(name, start - 1))) --start;
  if (start == name.size()) {
    while (is_upper(char_at(name, start - 1))) --start;
  } else if (is_upper(char_at(name, start - 1))) {
    --start;
  }
  const std::string_view word = name.substr(start);
  name = name.substr(0, start);
  return word;
}

// Also recognises words that are run together, such as "pgpassword" and "sshkey".
bool is_strong_credential_word(std::string_view word) {
  static constexpr auto endings = std::to_array<std::string_view>(
      {"password", "passwd", "pwd", "pw", "pass", "passphrase", "passcode", "secret", "token",
       "key", "credential", "authorization", "cookie"});
  static const WordSet whole("pin psk otp totp jwt bearer cred creds credentials signature");
  static const WordSet unrelated("bypass compass monkey turkey hockey valkey hotkey");
  const auto is_ending = [&](std::string_view ending) { return word.ends_with(ending); };
  return std::ranges::any_of(endings, is_ending) ? !unrelated.has(word) : whole.has(word);
}

bool is_credential_word(std::string_view word) {
  static constexpr auto parts = std::to_array<std::string_view>(
      {"passw", "passphrase", "secret", "token", "credential", "apikey", "accesskey", "privatekey",
       "licensekey", "kubeconfig", "dockerc"});
  static const WordSet whole(
      "keys pins cookies authentication authn sig sas dsn hmac salt pepper nonce mnemonic "
      "sessionid jsessionid phpsessid sensitive jaas pat pincode pswd psw "
      "pword passwort kennwort userdata connectionstring connstr keytab keystore unseal cvv");
  return is_strong_credential_word(word) || word.ends_with("auth") || whole.has(word) ||
         std::ranges::any_of(parts, [&](std::string_view part) { return includes(word, part); });
}

// Words that suggest a credential only together. `second` is empty at the end of the name.
bool is_credential_pair(std::string_view first, std::string_view second) {
  static const WordSet codes(
      "access activation recovery security invite invitation registration unlock verification "
      "backup pairing join admin");
  // These are ordinary words anywhere but at the end: "privateSubnets", "licenseModel".
  static const WordSet endings("session license licence private community login logins seed");
  if (endings.has(first))
    return second.empty() || second == "id" || second == "data" || second == "phrase" ||
           second == "code";
  return (second == "code" && codes.has(first)) ||
         (second == "string" && first.starts_with("conn")) ||
         (second == "data" && (first == "user" || first == "encrypted")) ||
         (first == "secure" && second == "json") || (first == "from" && second == "literal");
}

}  // namespace

Suggests suggestion_of(std::string_view name) {
  static const WordSet names(
      "name names namespace namespaces ref refs reference kind group groups image images version "
      "versions resource resources class capabilities domain hostname host arn branch tag");
  static const WordSet settings(
      "file files filename path paths dir directory url uri endpoint address addr port ttl timeout "
      "interval period duration lifetime expiry expiration seconds minutes hours days age enabled "
      "disabled required optional type mode method policy strategy provider source algorithm "
      "format "
      "length size count limit issuer audience scope scopes affinity region "
      "degraded progressing available upgradeable ready failed error status");
  static const WordSet things(
      "account app bucket chart charset cluster component controller database driver encoding "
      "engine instance interface network node os pool queue release role service topic zone");
  static const WordSet ids("id ids uid uids uuid guid");
  static const WordSet digests("hash checksum digest sha revision commit");
  if (name == "topologyKey" || name.ends_with("atchLabelKeys")) return Suggests::name;
  std::string word = lowered(take_last_word(name));
  if (names.has(word)) return Suggests::name;
  if (settings.has(word)) return Suggests::setting;
  Suggests found = ids.has(word) ? Suggests::id : Suggests::nothing;
  if (things.has(word)) found = Suggests::thing;
  if (is_credential_pair(word, "")) found = Suggests::credential;
  while (!word.empty()) {
    std::string before = lowered(take_last_word(name));
    // Helm charts name a Secret with `existingSecret`, and its key with `existingSecretKey`.
    if (before == "existing" && word == "secret") return Suggests::name;
    if (before.empty() && (word == "max" || word == "min")) return Suggests::setting;
    if (is_credential_word(word) || is_credential_pair(before, word)) found = Suggests::credential;
    if ((found == Suggests::nothing || found == Suggests::thing) && digests.has(word))
      found = Suggests::digest;
    word = std::move(before);
  }
  return found;
}

std::string_view last_word(std::string_view name) { return take_last_word(name); }

bool ends_in_credential(std::string_view name) {
  return is_strong_credential_word(lowered(last_word(name)));
}

bool is_credential_argument(std::string_view flag, std::string_view value) {
  constexpr std::size_t port_digits = 5;
  if (!flag.starts_with('-') || value.starts_with("--")) return false;
  if (value.size() == 2 && value[0] == '-') return false;
  if (flag == "-u" || flag == "-U" || flag.ends_with("-user"))
    return value.find_first_of(":%") != npos;
  if (flag.size() == 2 && is_among(flag[1], "pPawWk")) {
    const bool is_port =
        flag[1] != 'a' && value.size() <= port_digits && consists_of(value, is_digit);
    return !is_port && !value.starts_with('/') && !includes(value, "://");
  }
  const auto is_flag_character = [](char one) { return is_alnum(one) || is_among(one, "-_."); };
  return consists_of(flag, is_flag_character) && suggestion_of(flag) == Suggests::credential;
}

bool has_attached_password(std::string_view argument) {
  // Go programs take long flags with one dash.
  static const WordSet flags(
      "-p -pass -passwd -password -passin -passout -path -plugin -port -prefix -print -profile "
      "-project -protocol -provider -proxy -pwd");
  return argument.starts_with("-p") && !flags.has(argument.substr(0, argument.find('=')));
}

}  // namespace recount::capture::redaction
