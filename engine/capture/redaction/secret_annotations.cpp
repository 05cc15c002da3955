#include "engine/capture/redaction/secret_annotations.hpp"

#include <cstdint>
#include <string>

#include "engine/capture/redaction/characters.hpp"
#include "engine/capture/redaction/credentials.hpp"
#include "engine/capture/redaction/keys.hpp"

namespace recount::capture::redaction {
namespace {

std::string decode_base64(std::string_view text) {
  constexpr std::string_view digits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  std::uint32_t bits = 0;
  unsigned count = 0;
  for (const char character : text) {
    const std::size_t digit = digits.find(character);
    if (digit == npos) continue;
    bits = bits << 6U | static_cast<std::uint32_t>(digit);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

}  // namespace

bool may_copy_data(Json secret, std::string_view key, Json value) {
  const std::string text = value.scalar();
  const KeyTraits traits = traits_of(key);
  if (value.is_object() || value.is_array() || traits.role == Role::opaque ||
      traits.suggests == Suggests::credential || text.find_first_of("{\n") != npos ||
      without_credentials(text) != text) {
    return true;
  }
  bool is_copy = false;
  const auto look_for = [&](std::string_view data) {
    while (data.ends_with('\n')) data.remove_suffix(1);
    is_copy |= !data.empty() && data != hidden_marker && includes(text, data);
  };
  secret["stringData"].each_member([&](std::string_view, Json data) { look_for(data.scalar()); });
  secret["data"].each_member([&](std::string_view, Json data) {
    if (data.text() == hidden_marker) return;
    look_for(data.text());
    look_for(decode_base64(data.text()));
  });
  return is_copy;
}

bool is_copy_of_secret(std::string_view text) {
  return text.starts_with('{') && includes(text, R"("kind":"Secret")");
}

}  // namespace recount::capture::redaction
