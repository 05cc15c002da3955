#include "engine/capture/redaction/keys.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <initializer_list>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/capture/redaction/characters.hpp"
#include "engine/capture/redaction/credentials.hpp"

namespace recount::capture::redaction {
namespace {

std::unordered_map<std::string_view, Role> make_roles() {
  const std::initializer_list<std::pair<Role, std::string_view>> lists{
      {Role::type_name, "kind apiVersion"},
      {Role::metadata, "metadata"},
      {Role::annotations, "annotations"},
      {Role::managed_fields, "fieldsV1"},
      {Role::labels,
       "labels matchLabels selector nodeSelector matchExpressions matchFields finalizers taints "
       "nodeTaints tolerations ownerReferences"},
      {Role::quota, "hard used"},
      {Role::status, "status"},
      {Role::conditions, "conditions"},
      // The machines and the rules of `why` and `audit` read these annotations.
      {Role::message,
       "machineconfiguration.openshift.io/reason machineconfiguration.openshift.io/state "
       "machineconfiguration.openshift.io/currentConfig "
       "machineconfiguration.openshift.io/desiredConfig crossplane.io/composition-resource-name "
       "cluster.x-k8s.io/cloned-from-name cluster.x-k8s.io/cloned-from-groupkind "
       "clustertemplates.clcm.openshift.io/templates"},
      {Role::embedded_json, "controlplane.cluster.x-k8s.io/rke2-server-configuration"},
      {Role::reference, "secret configMap"},
      {Role::key, "key Key"},
      {Role::env, "env"},
      {Role::command, "command args cmd entrypoint arguments"},
      {Role::data, "data"},
      {Role::opaque,
       "stringData binaryData kubectl.kubernetes.io/last-applied-configuration "
       "kapp.k14s.io/original objectset.rio.cattle.io/applied"},
      {Role::free_form,
       "parameters options volumeAttributes mountOptions attachmentMetadata httpGet url repository "
       "caBundle openAPIV3Schema"},
      {Role::dropped, "@type"},  // Google Cloud Logging adds this key
  };
  std::unordered_map<std::string_view, Role> roles;
  for (auto [role, keys] : lists) {
    while (!keys.empty()) roles.emplace(take_until(keys, " "), role);
  }
  return roles;
}

Role role_of(std::string_view key) {
  static const std::unordered_map<std::string_view, Role> roles = make_roles();
  static const WordSet references("Ref Refs Reference Secret");
  static const WordSet commands("Args Arguments Command Commands");
  static const WordSet values("value Value values Values val default content contents");
  if (const auto known = roles.find(key); known != roles.end()) return known->second;
  const std::string_view last = last_word(key);
  if (references.has(last) || key.ends_with("KeySelector")) return Role::reference;
  if (last == "Labels" || last == "Selector") return Role::labels;
  if (last == "Annotations") return Role::annotations;
  if (commands.has(last)) return Role::command;
  return values.has(last) ? Role::value : Role::none;
}

KeyTraits compute_traits(std::string_view key) {
  // Shorter keys that look random are abbreviations, such as "ipv4CIDRs".
  constexpr std::size_t shortest_credential = 12;
  // In managedFields, "f:" precedes a key of the object.
  const std::string_view name = key.starts_with("f:") ? key.substr(2) : key;
  return {.role = role_of(key),
          .suggests = suggestion_of(key),
          .is_hidden = name.size() >= shortest_credential && without_credentials(name) != name};
}

// The length of a key, and eight bytes from each of its ends. They tell short keys apart.
struct KeyEnds {
  static constexpr std::size_t longest_exact = 16;

  std::uint64_t head = 0;
  std::uint64_t tail = 0;
  std::size_t size = 0;

  bool operator==(const KeyEnds&) const = default;
};

KeyEnds ends_of(std::string_view key) {
  KeyEnds ends{.size = key.size()};
  if (key.size() >= sizeof ends.head) {
    std::memcpy(&ends.head, &key.front(), sizeof ends.head);
    std::memcpy(&ends.tail, &key[key.size() - sizeof ends.tail], sizeof ends.tail);
  } else {
    for (const char character : key)
      ends.head = ends.head << 8U | static_cast<std::uint8_t>(character);
  }
  return ends;
}

struct CachedKey {
  static constexpr std::size_t capacity = 60;

  std::array<char, capacity> text{};
  KeyEnds ends;
  KeyTraits traits;
};

constexpr unsigned cache_bits = 11;

std::size_t cache_slot(KeyEnds ends) {
  constexpr std::uint64_t multiplier = 0x9e3779b97f4a7c15;
  return (((ends.head * multiplier) ^ ends.tail) + ends.size) * multiplier >> (64U - cache_bits);
}

}  // namespace

KeyTraits traits_of(std::string_view key) {
  if (key.size() > CachedKey::capacity) return compute_traits(key);
  thread_local std::vector<CachedKey> cache(std::size_t{1} << cache_bits);
  // A key has two slots, so that two frequent keys with the same hash do not evict each other.
  const KeyEnds ends = ends_of(key);
  const std::size_t slot = cache_slot(ends) & ~std::size_t{1};
  for (const std::size_t candidate : {slot, slot + 1}) {
    const CachedKey& cached = cache[candidate];
    if (cached.ends == ends && (key.size() <= KeyEnds::longest_exact ||
                                std::string_view(cached.text.data(), key.size()) == key))
      return cached.traits;
  }
  cache[slot + 1] = cache[slot];
  CachedKey& cached = cache[slot];
  cached.traits = compute_traits(key);
  cached.ends = ends;
  std::ranges::copy(key, cached.text.begin());
  return cached.traits;
}

}  // namespace recount::capture::redaction
