// Encodes snapshots, and computes the digest.
#include "engine/core/storage/snapshot.hpp"

#include <algorithm>
#include <bit>
#include <ranges>

#include <fmt/core.h>
#include <xxhash.h>

#include <recount/detail/codec.hpp>

namespace recount::core {
namespace {

using journal::put_varint;

// Times are stored as differences, modulo 2^64. Most times are close together, so the differences
// make short varints.
std::int64_t wrapping_subtract(std::int64_t left, std::int64_t right) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) -
                                   static_cast<std::uint64_t>(right));
}

std::optional<std::int64_t> to_optional(std::int64_t value) {
  return value == absent ? std::nullopt : std::optional(value);
}

DataLayouts layouts_in(const StateStore& state_store) {
  DataLayouts layouts;
  for (const auto& pool : state_store.pools()) {
    if (const Definition* machine = pool->machine())
      layouts[pool->name()] = DataLayout::of(*machine);
  }
  return layouts;
}

// A large buffer takes long to grow, so it grows without the lock.
void move_if_large(Encoder& part, std::string& whole, ReadLock& lock) {
  constexpr std::size_t large = 128U << 10U;
  if (part.bytes.size() < large) return;
  lock.run_unlocked([&] { whole += part.bytes; });
  part.bytes.clear();
}

// Encodes the first `count` keys, as far as they belong to the state at that record and time.
std::string encode_keys(const IdempotencyKeys& keys, std::size_t count, Sequence head, Time time,
                        ReadLock& lock) {
  std::string bytes;
  Encoder part;
  std::size_t valid = 0;
  for (std::size_t position = 0; position < count; ++position) {
    if (const IdempotencyKeys::TimedRecord* key = keys.valid_at(position, head, time)) {
      part(*key);
      ++valid;
    }
    move_if_large(part, bytes, lock);
    lock.yield();
  }
  lock.run_unlocked([&] { bytes.append(part.bytes).insert(0, encode(valid)); });
  return bytes;
}

// Encodes the resources of a list, in order.
class SnapshotWriter {
 public:
  SnapshotWriter(const StateStore& state_store, Encoder& out)
      : state_store_(&state_store), out_(&out), refs_(state_store.strings.pinned().size()) {}

  void save(const Resource& resource, std::span<const Incarnation> parents) {
    save_identity(resource);
    save_relations(resource.relations(), parents);
    if (resource.instance != nullptr) {
      save_instance(resource);
    } else {
      save_recorded(*resource.relations().recorded);
    }
  }

 private:
  // Writes a string in full the first time, and afterwards as a reference to that first use.
  void save_string(StringId id) {
    std::uint32_t& ref = refs_[static_cast<std::size_t>(id)];
    put_varint(out_->bytes, ref);
    if (ref != 0) return;
    journal::put_bytes(out_->bytes, state_store_->strings[id]);
    ref = ++strings_written_;
  }

  void save_identity(const Resource& resource) {
    const Name& name = resource.name;
    const bool is_same_type = incarnation_ != Incarnation::none && pool_ == resource.pool &&
                              type_.space == name.space && type_.kind == name.kind &&
                              type_.group == name.group;
    (*out_)(resource.incarnation - incarnation_, is_same_type);
    incarnation_ = resource.incarnation;
    if (!is_same_type) {
      (*out_)(state_store_->pool_of(resource).name(), name.group, name.kind, name.space);
      pool_ = resource.pool;
      type_ = {name.group, name.kind, name.space};
    }
    const std::int64_t previous =
        std::exchange(created_, resource.created.time_since_epoch().count());
    (*out_)(name.name, resource.origin, wrapping_subtract(created_, previous),
            resource.version - resource.incarnation);
  }

  void save_relations(const Relations& relations, std::span<const Incarnation> parents) {
    const bool has_any = !relations.uid.empty() || !relations.links.empty() || relations.reported;
    (*out_)(has_any);
    if (!has_any) return;
    (*out_)(relations.uid, relations.links, parents.size());
    for (const Incarnation parent : parents) (*out_)(parent);
    (*out_)(relations.reported != nullptr);
    if (relations.reported) (*out_)(*relations.reported);
  }

  void save_status(const StatusHeader& header, std::span<const StatusEntry> entries) {
    (*out_)(header.health, to_optional(header.generation));
    save_string(header.reason);
    save_string(header.message);
    (*out_)(entries.size());
    for (const StatusEntry& entry : entries) {
      (*out_)(entry.category, to_optional(entry.number));
      save_string(entry.name);
      if (entry.category != StatusEntry::Category::condition) continue;
      (*out_)(entry.status,
              entry.last_transition == absent
                  ? std::nullopt
                  : std::optional(wrapping_subtract(entry.last_transition, created_)));
      save_string(entry.reason);
      save_string(entry.message);
    }
  }

  // States and timers are stored by name and never by position, so that a snapshot stays readable
  // when a machine's table is reordered.
  void save_instance(const Resource& resource) {
    detail::Instance& instance = *resource.instance;
    const Definition& machine = *resource.machine;
    (*out_)(machine.regions);
    for (const detail::StateType& initial : machine.states.first(machine.regions)) {
      save_string(state_store_->pool_of(resource).state(
          static_cast<std::size_t>(std::countr_zero(instance.states & initial.region_states))));
    }
    save_status(instance.header, instance.entries.span());
    machine_part_.bytes.clear();
    machine_part_(instance.generation, instance.spec_unobserved, machine.timers.size());
    journal::put_bytes(machine_part_.bytes, state_store_->strings[instance.engine_notes]);
    for (std::size_t index = 0; const detail::Timer& timer : instance.timers()) {
      journal::put_bytes(machine_part_.bytes, machine.timers[index++]);
      machine_part_(timer);
    }
    instance.save_data(machine_part_);
    journal::put_bytes(out_->bytes, machine_part_.bytes);
  }

  // Saves the status of a resource whose machine this build lacks. The entries are sorted, so that
  // the encoding does not depend on the order in which the recorded transitions added them.
  void save_recorded(PackedStatus status) {
    (*out_)(status.states.size());
    for (const StringId state : status.states) save_string(state);
    std::ranges::sort(status.entries, {}, [this](const StatusEntry& entry) {
      return std::pair(entry.category, state_store_->strings[entry.name]);
    });
    save_status(status.header, status.entries);
    (*out_)(std::string());
  }

  const StateStore* state_store_;
  Encoder* out_;
  Encoder machine_part_;
  std::vector<std::uint32_t> refs_;  // by StringId; 0 if the string has not been written yet
  std::uint32_t strings_written_ = 0;
  // These describe the previous resource.
  Incarnation incarnation_{};
  std::uint16_t pool_ = 0;
  Name type_;
  std::int64_t created_ = 0;
};

void list_parents(const Resource& resource, std::vector<Incarnation>& parents) {
  parents.clear();
  for (const Resource* parent : resource.parents()) parents.push_back(parent->incarnation);
}

}  // namespace

FrozenState::FrozenState(const StateStore& state_store, std::optional<Sequence> last_permanent)
    : state_store_(&state_store),
      pin_(state_store.pin()),
      head_(state_store.head),
      time_(state_store.time),
      key_count_(state_store.idempotency_keys.size()),
      has_summaries_(state_store.host_rules.has_value()),
      layouts_(encode(layouts_in(state_store))) {
  Encoder encoder;
  encoder.bytes += snapshot_marker;
  encoder(last_permanent, state_store.host_rules, state_store.ruleset, head_, time_,
          state_store.gaps);
  start_ = encoder.bytes.take();
  const auto down_until =
      state_store.down_until > time_ ? std::optional(state_store.down_until) : std::nullopt;
  if (has_summaries_ && (down_until || !state_store.unique_indexes.empty()))
    end_ = encode(down_until) + encode(state_store.unique_indexes);
}

// Only a live engine has observers, so every resource has its machine.
void FrozenState::before_change(const Resource& resource) {
  if (resource.incarnation > head_ || resource.incarnation <= last_encoded_) return;
  const auto [found, is_new] = copies_.try_emplace(resource.incarnation);
  if (!is_new) return;
  Copy& copy = found->second;
  copy.instance = resource.instance->clone();
  list_parents(resource, copy.parents);
  Resource& frozen = copy.resource;
  frozen.instance = copy.instance.get();
  frozen.name = resource.name;
  frozen.machine = resource.machine;
  frozen.origin = resource.origin;
  frozen.pool = resource.pool;
  frozen.created = resource.created;
  frozen.incarnation = resource.incarnation;
  frozen.version = resource.version;
  if (resource.relations_base == nullptr) return;
  Relations& relations = frozen.mutable_relations();
  relations.uid = resource.uid();
  relations.links = resource.links();
  if (const Status* reported = resource.reported())
    relations.reported = std::make_unique<Status>(*reported);
}

// The pools are nearly in order already. They often hold a few sorted runs, on which a merge sort
// is faster than a quicksort. A pointer in the result is valid only if the resource has no copy.
FrozenState::Listed FrozenState::list_resources(ReadLock& lock) const {
  Listed listed;
  lock.run_unlocked([&, size = state_store_->size()] { listed.reserve(size); });
  state_store_->for_each(lock, [&](const Resource& resource) {
    if (resource.incarnation <= head_) listed.emplace_back(resource.incarnation, &resource);
  });
  Listed removed;
  for (const Incarnation incarnation : copies_ | std::views::keys) {
    if (state_store_->find(incarnation) == nullptr) removed.emplace_back(incarnation, nullptr);
  }
  lock.run_unlocked([&] {
    listed.insert(listed.end(), removed.begin(), removed.end());
    if (!std::ranges::is_sorted(listed)) std::ranges::stable_sort(listed);
    const auto repeated = std::ranges::unique(listed, {}, &Listed::value_type::first);
    listed.erase(repeated.begin(), repeated.end());
  });
  return listed;
}

// A summary is the one that the resource's parents were last sent.
std::string FrozenState::append_resources(std::string& bytes, ReadLock& lock) {
  const Listed listed = list_resources(lock);
  Encoder part;
  Encoder summary;
  Encoder summaries_part;
  std::string summaries;
  put_varint(part.bytes, listed.size());
  SnapshotWriter writer(*state_store_, part);
  std::vector<Incarnation> live_parents;
  for (const auto& [incarnation, live] : listed) {
    const auto copy =
        copies_.empty() ? decltype(copies_)::node_type() : copies_.extract(incarnation);
    const Resource& resource = copy ? copy.mapped().resource : *live;
    if (!copy) list_parents(resource, live_parents);
    const std::vector<Incarnation>& parents = copy ? copy.mapped().parents : live_parents;
    writer.save(resource, parents);
    if (has_summaries_ && !parents.empty()) {
      summary.bytes.clear();
      if (resource.instance != nullptr) resource.instance->save_summary(summary);
      journal::put_bytes(summaries_part.bytes, summary.bytes);
    }
    last_encoded_ = incarnation;
    move_if_large(part, bytes, lock);
    move_if_large(summaries_part, summaries, lock);
    lock.yield();
  }
  lock.run_unlocked([&] {
    bytes += part.bytes;
    summaries += summaries_part.bytes;
  });
  return summaries;
}

std::string FrozenState::snapshot(ReadLock& lock) {
  std::string bytes = encode_keys(state_store_->idempotency_keys, key_count_, head_, time_, lock);
  lock.run_unlocked([&] { bytes.insert(0, start_).append(layouts_); });
  const std::string summaries = append_resources(bytes, lock);
  lock.run_unlocked([&] { bytes.append(summaries).append(end_); });
  return bytes;
}

std::string FrozenState::digest(ReadLock& lock) {
  std::string bytes;
  has_summaries_ = false;
  append_resources(bytes, lock);
  XXH128_hash_t hash{};
  lock.run_unlocked([&] { hash = XXH3_128bits(bytes.data(), bytes.size()); });
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

std::string save_snapshot(const StateStore& state_store, std::optional<Sequence> last_permanent) {
  ReadLock no_lock;
  return FrozenState(state_store, last_permanent).snapshot(no_lock);
}

bool is_same_state(const StateStore& left, const StateStore& right) {
  const auto rest = [](const StateStore& state) {
    ReadLock no_lock;
    Encoder encoder;
    encoder(state.ruleset, state.head, state.time, state.gaps);
    return encoder.bytes.take() + encode_keys(state.idempotency_keys, state.idempotency_keys.size(),
                                              state.head, state.time, no_lock);
  };
  return rest(left) == rest(right) && digest(left) == digest(right);
}

std::string digest(const StateStore& state_store) {
  ReadLock no_lock;
  return FrozenState(state_store).digest(no_lock);
}

}  // namespace recount::core
