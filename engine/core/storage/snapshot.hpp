#pragma once

// The canonical encoding of the state. Snapshots store this encoding, and the digest is a hash of
// its list of resources. See docs/journal-format.md.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/core/state/state_store.hpp"

namespace recount::core {

// The first bytes of a snapshot of format 2. A snapshot of format 1 starts with a varint, and no
// varint is written in this way.
inline constexpr std::string_view snapshot_marker{"\x80\x00", 2};

// The state as of the record at which this object was made. If it is an observer of the state, it
// can be encoded later, under a lock that other threads take meanwhile to change the state. For
// that it keeps a copy of each resource that changes before it has been encoded.
class FrozenState final : public StateObserver {
 public:
  // It reads no resource. The state must outlive the call of `snapshot` or `digest`.
  explicit FrozenState(const StateStore& state_store, std::optional<Sequence> last_permanent = {});

  void before_change(const Resource& resource) override;

  // Call one of these two, once. See `save_snapshot` and `digest` below.
  [[nodiscard]] std::string snapshot(ReadLock& lock);
  [[nodiscard]] std::string digest(ReadLock& lock);

 private:
  struct Copy {
    Resource resource;
    std::unique_ptr<detail::Instance> instance;
    std::vector<Incarnation> parents;
  };
  using Listed = std::vector<std::pair<Incarnation, const Resource*>>;

  [[nodiscard]] Listed list_resources(ReadLock& lock) const;
  // Appends the list of resources to `bytes`, and returns the summaries.
  std::string append_resources(std::string& bytes, ReadLock& lock);

  const StateStore* state_store_;
  std::shared_ptr<const void> pin_;
  Sequence head_;
  Time time_;
  std::size_t key_count_;
  bool has_summaries_;
  // The encoded parts before the keys, between the keys and the resources, and after the summaries.
  std::string start_;
  std::string layouts_;
  std::string end_;
  Incarnation last_encoded_{};
  std::unordered_map<Incarnation, Copy> copies_;
};

// Encodes the state. The state must have been computed under the same rules as its last record was
// written under, because the snapshot is labelled with the journal's ruleset. See SnapshotHeader
// for `last_permanent`.
[[nodiscard]] std::string save_snapshot(const StateStore& state_store,
                                        std::optional<Sequence> last_permanent = {});

// The start of a snapshot, which is cheap to decode.
struct SnapshotHeader {
  // Set in a temporary snapshot, which the next snapshot replaces. It is the sequence of the newest
  // snapshot that is not temporary, or `none`.
  std::optional<Sequence> last_permanent;
  std::optional<HostRules> host_rules;
  Ruleset ruleset;
};
// These two throw DamageError.
[[nodiscard]] SnapshotHeader read_header(std::string_view snapshot);
[[nodiscard]] DataLayouts read_data_layouts(std::string_view snapshot);

// The parts of a stored resource that depend on its machine's code.
struct StoredInstance {
  std::vector<std::string_view> states;
  // The indexes of those of the machine's timers that the snapshot has too.
  std::span<const std::size_t> timers;
  std::string_view data;
};
// Sets the states and the data of a resource whose machine cannot read the stored ones. The rest of
// the resource has already been loaded.
using Substitute = std::function<void(const StoredInstance&, Resource&)>;

struct SnapshotOptions {
  std::map<const Definition*, Substitute> substitutes;
  // The snapshot is the base from which history is rebuilt. If it is of format 1, its fields may
  // since have been renamed without a declaration.
  bool is_for_rebuild = false;
  // If not null, receives the resources in which an `upgrade` changes an existing field.
  std::set<Incarnation>* changed_by_upgrade = nullptr;
};

// Loads a snapshot, whatever rules it was taken under. A resource whose machine is not in `rules`
// is loaded with only its status. Throws DamageError, MachineError if `upgrade` or `summary`
// throws, and UnreadableKind if a machine cannot read its stored states or data. The message of
// that error has no subject, because the caller puts a subject in front of it.
[[nodiscard]] StateStore read_snapshot(std::string_view bytes, const Rules& rules,
                                       const SnapshotOptions& options = {});
// Returns nothing if the snapshot cannot be read, or if a machine in `rules` had a different
// revision, profiles or table when the snapshot was taken.
[[nodiscard]] std::optional<StateStore> try_load_snapshot(std::string_view bytes,
                                                          const Rules& rules);

// Compares the digests, and also the parts that the digest leaves out: the ruleset, head, time,
// coverage gaps and idempotency keys.
[[nodiscard]] bool is_same_state(const StateStore& left, const StateStore& right);

// The 128-bit XXH3 of the encoded resources, in hexadecimal.
[[nodiscard]] std::string digest(const StateStore& state_store);

}  // namespace recount::core
