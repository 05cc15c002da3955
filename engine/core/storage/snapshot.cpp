// Encodes snapshots, and computes the digest.
#include "engine/core/storage/snapshot.hpp"

#include <algorithm>
#include <bit>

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

// Stores the summary that the parents of each linked resource were last sent.
void save_summaries(const StateStore& state_store, Encoder& out) {
  Encoder summary;
  for (const Resource* resource : state_store.sorted_by_incarnation()) {
    if (resource->parents().empty()) continue;
    summary.bytes.clear();
    if (resource->instance != nullptr) resource->instance->save_summary(summary);
    journal::put_bytes(out.bytes, summary.bytes);
  }
}

// Encodes the list of resources.
class SnapshotWriter {
 public:
  SnapshotWriter(const StateStore& state_store, Encoder& out)
      : state_store_(&state_store), out_(&out), refs_(state_store.strings.pinned().size()) {}

  void save_all() {
    put_varint(out_->bytes, state_store_->size());
    for (const Resource* resource : state_store_->sorted_by_incarnation()) {
      save_identity(*resource);
      save_relations(resource->relations());
      if (resource->instance != nullptr) {
        save_instance(*resource);
      } else {
        save_recorded(*resource->relations().recorded);
      }
      previous_ = resource;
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
    const bool is_same_type = previous_ != nullptr && previous_->pool == resource.pool &&
                              previous_->name.space == name.space &&
                              previous_->name.kind == name.kind &&
                              previous_->name.group == name.group;
    (*out_)(
        resource.incarnation - (previous_ != nullptr ? previous_->incarnation : Incarnation::none),
        is_same_type);
    if (!is_same_type)
      (*out_)(state_store_->pool_of(resource).name(), name.group, name.kind, name.space);
    created_ = resource.created.time_since_epoch().count();
    (*out_)(name.name, resource.origin,
            wrapping_subtract(
                created_, previous_ != nullptr ? previous_->created.time_since_epoch().count() : 0),
            resource.version - resource.incarnation);
  }

  void save_relations(const Relations& relations) {
    const bool has_any = !relations.uid.empty() || !relations.links.empty() || relations.reported;
    (*out_)(has_any);
    if (!has_any) return;
    (*out_)(relations.uid, relations.links, relations.parents.size());
    for (const Resource* parent : relations.parents) (*out_)(parent->incarnation);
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
  const Resource* previous_ = nullptr;
  std::int64_t created_ = 0;
};

}  // namespace

std::string save_snapshot(const StateStore& state_store, std::optional<Sequence> last_permanent) {
  Encoder encoder;
  encoder.bytes += snapshot_marker;
  encoder(last_permanent, state_store.host_rules, state_store.ruleset, state_store.head,
          state_store.time, state_store.gaps, state_store.idempotency_keys,
          layouts_in(state_store));
  SnapshotWriter(state_store, encoder).save_all();
  if (state_store.host_rules) save_summaries(state_store, encoder);
  return encoder.bytes.take();
}

bool is_same_state(const StateStore& left, const StateStore& right) {
  const auto rest = [](const StateStore& state_store) {
    Encoder encoder;
    encoder(state_store.ruleset, state_store.head, state_store.time, state_store.gaps,
            state_store.idempotency_keys);
    return encoder.bytes.take();
  };
  return rest(left) == rest(right) && digest(left) == digest(right);
}

std::string digest(const StateStore& state_store) {
  Encoder encoder;
  SnapshotWriter(state_store, encoder).save_all();
  const XXH128_hash_t hash = XXH3_128bits(encoder.bytes.data(), encoder.bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace recount::core
