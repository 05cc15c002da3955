#include "engine/capture/kube/fingerprint.hpp"

#include <random>

#include <xxhash.h>

namespace recount::capture {
namespace {

std::uint64_t hash_members(Json object, std::initializer_list<std::string_view> ignored = {});

// Null, [] and {} hash to 0, so they count as absent, as they do for the API server.
// NOLINTBEGIN(misc-no-recursion): the parser caps the depth
std::uint64_t hash_value(Json value) {
  if (value.is_object()) return hash_members(value);
  if (value.is_text()) return mix_hash(value.text(), 0);
  if (const auto integer = value.integer()) return mix_hash(std::to_string(*integer), 0);
  if (value && !value.is_array()) return mix_hash(value.scalar(), 0);
  std::uint64_t hash = 0;
  value.each_item(
      [&](Json item) { hash = mix_hash("item", mix_hash("after", hash) + hash_value(item)); });
  return hash;
}

std::uint64_t hash_members(Json object, std::initializer_list<std::string_view> ignored) {
  std::uint64_t sum = 0;
  object.each_member([&](std::string_view key, Json member) {
    if (std::ranges::find(ignored, key) != ignored.end()) return;
    if (const std::uint64_t hash = hash_value(member); hash != 0) sum += mix_hash(key, hash);
  });
  return sum;
}
// NOLINTEND(misc-no-recursion)

}  // namespace

std::uint64_t mix_hash(std::string_view text, std::uint64_t seed) {
  return XXH3_64bits_withSeed(text.data(), text.size(), seed);
}

std::uint64_t content_hash(Json object) {
  return hash_members(object, {"kind", "apiVersion", "metadata"}) +
         mix_hash("metadata", hash_members(object["metadata"], {"managedFields", "selfLink"}));
}

// NOLINTNEXTLINE(misc-no-recursion): the parser caps the depth
std::uint64_t settings_hash(Json value) {
  if (!value.is_object() && !value.is_array()) {
    const std::string scalar = value.scalar();
    const bool is_zero =
        scalar.empty() || (!value.is_text() && (scalar == "false" || scalar == "0"));
    return is_zero ? 0 : hash_value(value);
  }
  std::uint64_t hash = 0;
  for (const Json item : value.items())
    hash = mix_hash("item", mix_hash("after", hash) + settings_hash(item));
  for (const auto& [key, member] : value.members()) {
    if (const std::uint64_t part = settings_hash(member); part != 0) hash += mix_hash(key, part);
  }
  return hash;
}

std::uint64_t template_hash(Json object) {
  const Json pod = object["spec"]["template"];
  return hash_members(pod, {"metadata"}) +
         mix_hash("metadata", hash_members(pod["metadata"], {"labels"})) +
         mix_hash("labels", hash_members(pod["metadata"]["labels"], {"pod-template-hash"}));
}

OpaqueValue digest_of(Json value) { return digest_of("", hash_value(value)); }

OpaqueValue digest_of(std::string_view scope, std::uint64_t hash) {
  static const std::uint64_t key = [] {
    std::random_device random;
    return std::uniform_int_distribution<std::uint64_t>()(random);
  }();
  return {Series{OpaqueValue::provisional_bit},
          XXH3_64bits_withSeed(&hash, sizeof hash, mix_hash(scope, key))};
}

}  // namespace recount::capture
