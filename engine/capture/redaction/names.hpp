#pragma once

// What the name of a field, flag, header or variable says about its value.

#include <cstdint>
#include <string_view>

namespace recount::capture::redaction {

enum class Suggests : std::uint8_t {
  nothing,
  credential,  // DB_PASSWORD, apiKey, --requirepass
  setting,     // tokenTTL, --password-file: not a credential, whatever its other words are
  name,        // secretName, image: not a credential either, and may contain a hash
  thing,       // engine, node: may be "postgres15", unless an enclosing key suggests a credential
  id,          // uid, clusterID: may be a UUID
  digest,      // checksum/config, commit: may be hexadecimal
};

[[nodiscard]] Suggests suggestion_of(std::string_view name);

// The last word of a name in any style, such as "Key" in "apiKey2". Digits are not part of a word.
[[nodiscard]] std::string_view last_word(std::string_view name);

// Whether the last word is "password", "token" or the like. That is stronger evidence than
// `Suggests::credential`, which "oauth-server" gives too.
[[nodiscard]] bool ends_in_credential(std::string_view name);

// Whether `value` may be a credential because it follows `flag` on a command line, as after
// "--token", "redis-cli -a" or "curl -u".
[[nodiscard]] bool is_credential_argument(std::string_view flag, std::string_view value);

// Whether the argument may be "-p" with a password attached, as mysql takes it.
[[nodiscard]] bool has_attached_password(std::string_view argument);

}  // namespace recount::capture::redaction
