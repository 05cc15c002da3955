#include "engine/core/storage/snapshot.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>
#include <xxhash.h>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "engine/core/model/schema.hpp"

namespace recount::core {
namespace {

using journal::ByteReader;
using journal::put_varint;

// Times are stored as differences, modulo 2^64. Most times are close together, so the differences
// make short varints.
std::int64_t wrapping_subtract(std::int64_t left, std::int64_t right) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) -
                                   static_cast<std::uint64_t>(right));
}
std::int64_t wrapping_add(std::int64_t left, std::int64_t right) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) +
                                   static_cast<std::uint64_t>(right));
}

std::optional<std::int64_t> to_optional(std::int64_t value) {
  return value == absent ? std::nullopt : std::optional(value);
}

// How one machine's data is stored.
struct DataLayout {
  std::uint32_t version = 1;
  detail::Schema schema;

  void serialize(auto& archive) { archive(version, schema); }
};
using DataLayouts = std::map<std::string, DataLayout, std::less<>>;

DataLayouts layouts_in(const StateStore& state_store) {
  DataLayouts layouts;
  for (const auto& pool : state_store.pools()) {
    if (const Definition* machine = pool->machine())
      layouts[pool->name()] = {machine->data_version, machine->data_schema(machine->data_version)};
  }
  return layouts;
}

// Returns the stored version of the machine's data. Throws VersionError if this build cannot read
// that version. The message has no subject, because the caller puts a subject in front of it.
std::uint32_t check_readable(const DataLayouts& layouts, const Definition& machine) {
  const auto found = layouts.find(machine.name);
  if (found == layouts.end()) ByteReader::fail("the layout of a machine's data is missing");
  const auto& [version, schema] = found->second;
  validate_schema(schema);
  const bool is_known = machine.oldest_data_version <= version && version <= machine.data_version;
  if (is_known && can_read(machine.data_schema(version), schema)) return version;
  throw VersionError(fmt::format(
      "has version {} of the data of {} ({}), which this build cannot read{}", version,
      machine.name, describe_fields(schema),
      version > machine.data_version ? ""
                                     : "; give the data a Tag with a new version, keep the old "
                                       "struct as Previous, and write upgrade"));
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
    (*out_)(machine_part_.bytes);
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

// Decodes the data layouts and the list of resources into an empty StateStore.
class SnapshotReader {
 public:
  SnapshotReader(StateStore& state_store, const Rules& rules, Decoder& in)
      : state_store_(&state_store), rules_(&rules), in_(&in) {}

  void load_all() {
    (*in_)(layouts_);
    std::size_t remaining = in_->reader.size();
    state_store_->reserve(remaining);
    for (; remaining > 0; --remaining) {
      Resource& resource = load_identity();
      std::vector<Link> links = load_relations(resource);
      load_status();
      const std::string_view machine_part = in_->reader.bytes();
      if (resource.instance != nullptr) {
        load_instance(resource, machine_part);
      } else {
        *resource.mutable_relations().recorded = status_;
      }
      if (!state_store_->insert(resource)) ByteReader::fail("a resource appears twice");
      state_store_->exchange_links(resource, std::move(links));
    }
    for (const auto& [child, incarnation] : edges_) {
      Resource* parent = state_store_->find(incarnation);
      if (parent == nullptr || StateStore::would_close_cycle(*child, *parent))
        ByteReader::fail("a resource's parent is missing or forms a cycle");
      StateStore::attach(*child, *parent);
    }
  }

 private:
  template <class Value>
  Value load() {
    Value value{};
    (*in_)(value);
    return value;
  }

  StringId load_string() {
    const std::uint64_t ref = in_->reader.varint_up_to(strings_.size());
    return ref == 0 ? strings_.emplace_back(state_store_->strings.intern(in_->reader.bytes()))
                    : strings_[ref - 1];
  }

  Resource& load_identity() {
    incarnation_ = incarnation_ + load<std::uint64_t>();
    if (!load<bool>()) {
      const auto machine = load<std::string>();
      pool_ = &state_store_->pool(machine, rules_->find(machine));
      if (const Definition* known = pool_->machine();
          known != nullptr && !versions_.contains(known))
        versions_[known] = check_readable(layouts_, *known);
      data_version_ = versions_[pool_->machine()];
      (*in_)(name_.group, name_.kind, name_.space);
    }
    if (pool_ == nullptr) ByteReader::fail("a resource has no machine");
    Resource& resource = pool_->allocate();
    resource.incarnation = incarnation_;
    resource.name = name_;
    (*in_)(resource.name.name, resource.origin);
    created_ = wrapping_add(created_, load<std::int64_t>());
    resource.created = Time(Duration(created_));
    resource.version = incarnation_ + load<std::uint64_t>();
    return resource;
  }

  std::vector<Link> load_relations(Resource& resource) {
    std::vector<Link> links;
    if (!load<bool>()) return links;
    Relations& relations = resource.mutable_relations();
    (*in_)(relations.uid, links);
    for (std::size_t remaining = in_->reader.size(); remaining > 0; --remaining)
      edges_.emplace_back(&resource, load<Incarnation>());
    if (load<bool>()) relations.reported = std::make_unique<Status>(load<Status>());
    return links;
  }

  void load_status() {
    using Number = std::optional<std::int64_t>;
    status_.states.resize(in_->reader.size());
    for (StringId& state : status_.states) state = state_store_->strings.pin(load_string());
    status_.header = {.health = load<Health>(), .has_health = true};
    status_.header.generation = load<Number>().value_or(absent);
    status_.header.reason = load_string();
    status_.header.message = load_string();
    status_.entries.resize(in_->reader.size());
    for (StatusEntry& entry : status_.entries) {
      entry = {.category = load<StatusEntry::Category>(),
               .number = load<Number>().value_or(absent)};
      entry.name = load_string();
      if (entry.category != StatusEntry::Category::condition) continue;
      entry.status = load<Truth>();
      if (const auto since = load<Number>()) entry.last_transition = wrapping_add(*since, created_);
      entry.reason = load_string();
      entry.message = load_string();
    }
  }

  [[nodiscard]] std::size_t position_of(StringId state, const Definition& machine) const {
    for (std::size_t position = 0; position < machine.states.size(); ++position) {
      if (pool_->state(position) == state) return position;
    }
    const std::string_view name = state_store_->strings[state];
    const auto renamed = std::ranges::find(machine.renamed_states, name, &RenamedState::was);
    const auto found = std::ranges::find(
        machine.states, renamed != machine.renamed_states.end() ? renamed->is : name,
        &detail::StateType::name);
    if (found != machine.states.end())
      return static_cast<std::size_t>(found - machine.states.begin());
    throw VersionError(
        fmt::format("has the state {} of {}, which this build lacks; list it in renamed_states",
                    name, machine.name));
  }

  // A region that was added to the machine after the snapshot starts in its initial state.
  [[nodiscard]] detail::StateSet load_states(const Definition& machine) const {
    detail::StateSet states = 0;
    for (const StringId state : status_.states) {
      const std::size_t position = position_of(state, machine);
      if ((states & machine.states[position].region_states) != 0)
        throw VersionError(fmt::format(
            "has two states of {} that are in the same region in this build", machine.name));
      states |= detail::StateSet{1} << position;
    }
    for (std::size_t initial = 0; initial < machine.regions; ++initial) {
      if ((states & machine.states[initial].region_states) == 0)
        states |= detail::StateSet{1} << initial;
    }
    return states;
  }

  void load_instance(Resource& resource, std::string_view bytes) {
    detail::Instance& instance = *resource.instance;
    const Definition& machine = *resource.machine;
    instance.states = load_states(machine);
    instance.header = status_.header;
    instance.entries.assign(status_.entries);
    machine_part_.reader = ByteReader(bytes);
    machine_part_(instance.generation, instance.spec_unobserved);
    std::size_t timers = machine_part_.reader.size();
    instance.engine_notes = state_store_->strings.intern(machine_part_.reader.bytes());
    for (detail::Timer timer; timers > 0; --timers) {
      const auto known = std::ranges::find(machine.timers, machine_part_.reader.bytes());
      machine_part_(timer);
      if (known != machine.timers.end())
        instance.timers()[static_cast<std::size_t>(known - machine.timers.begin())] = timer;
    }
    instance.load_data(data_version_, machine_part_.reader.rest(), machine_part_);
    instance.refresh_summary(nullptr);
  }

  StateStore* state_store_;
  const Rules* rules_;
  Decoder* in_;
  Decoder machine_part_;
  DataLayouts layouts_;
  // the stored version of each machine's data
  std::map<const Definition*, std::uint32_t> versions_;
  std::vector<StringId> strings_;
  // Child and parent. They are attached at the end, because a parent may follow its child.
  std::vector<std::pair<Resource*, Incarnation>> edges_;
  // The remaining members describe the resource that is being loaded. They carry over to the next
  // resource, which is stored relative to this resource.
  Incarnation incarnation_{};
  ResourcePool* pool_ = nullptr;
  std::uint32_t data_version_ = 0;
  Name name_;
  std::int64_t created_ = 0;
  PackedStatus status_;
};

}  // namespace

std::string save_snapshot(const StateStore& state_store) {
  Encoder encoder;
  encoder(state_store.ruleset, state_store.head, state_store.time, state_store.gaps,
          state_store.idempotency_keys, layouts_in(state_store));
  SnapshotWriter(state_store, encoder).save_all();
  return std::move(encoder.bytes);
}

Ruleset ruleset_in(std::string_view snapshot) {
  Ruleset ruleset;
  Decoder{snapshot}(ruleset);
  return ruleset;
}

StateStore read_snapshot(std::string_view bytes, const Rules& rules) {
  Decoder decoder(bytes);
  StateStore state_store;
  decoder(state_store.ruleset, state_store.head, state_store.time, state_store.gaps,
          state_store.idempotency_keys);
  SnapshotReader(state_store, rules, decoder).load_all();
  decoder.reader.expect_end();
  return state_store;
}

std::optional<StateStore> try_load_snapshot(std::string_view bytes, const Rules& rules) try {
  const Ruleset current = Ruleset::of(rules);
  const Ruleset stored = ruleset_in(bytes);
  if (!current.agrees_with(stored) || !current.changed_without_new_revision(stored).empty())
    return std::nullopt;
  return read_snapshot(bytes, rules);
} catch (const DamageError&) {
  return std::nullopt;
} catch (const VersionError&) {
  return std::nullopt;
}

bool is_same_state(const StateStore& left, const StateStore& right) {
  const auto rest = [](const StateStore& state_store) {
    Encoder encoder;
    encoder(state_store.ruleset, state_store.head, state_store.time, state_store.gaps,
            state_store.idempotency_keys);
    return std::move(encoder.bytes);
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
