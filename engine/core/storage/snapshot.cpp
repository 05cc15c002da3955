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

// Times are subtracted and added modulo 2^64. Most are near one another, and so stay short.
std::int64_t minus(std::int64_t one, std::int64_t other) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(one) -
                                   static_cast<std::uint64_t>(other));
}
std::int64_t plus(std::int64_t one, std::int64_t other) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(one) +
                                   static_cast<std::uint64_t>(other));
}

std::optional<std::int64_t> present(std::int64_t value) {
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

// Returns its version.
std::uint32_t check_readable(const DataLayouts& layouts, const Definition& machine) {
  const auto found = layouts.find(machine.name);
  if (found == layouts.end()) ByteReader::fail("it does not say how a machine's data is stored");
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

class Saver {
 public:
  Saver(const StateStore& state_store, Encoder& out)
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
      last_ = resource;
    }
  }

 private:
  void save_text(StringId id) {
    std::uint32_t& ref = refs_[static_cast<std::size_t>(id)];
    put_varint(out_->bytes, ref);
    if (ref != 0) return;
    journal::put_bytes(out_->bytes, state_store_->strings[id]);
    ref = ++spelled_;
  }

  void save_identity(const Resource& resource) {
    const Name& name = resource.name;
    const bool is_like_last = last_ != nullptr && last_->pool == resource.pool &&
                              last_->name.space == name.space && last_->name.kind == name.kind &&
                              last_->name.group == name.group;
    (*out_)(resource.incarnation - (last_ != nullptr ? last_->incarnation : Incarnation::none),
            is_like_last);
    if (!is_like_last)
      (*out_)(state_store_->pool_of(resource).name(), name.group, name.kind, name.space);
    created_ = resource.created.time_since_epoch().count();
    (*out_)(name.name, resource.origin,
            minus(created_, last_ != nullptr ? last_->created.time_since_epoch().count() : 0),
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
    (*out_)(header.health, present(header.generation));
    save_text(header.reason);
    save_text(header.message);
    (*out_)(entries.size());
    for (const StatusEntry& cell : entries) {
      (*out_)(cell.category, present(cell.number));
      save_text(cell.name);
      if (cell.category != StatusEntry::Category::condition) continue;
      (*out_)(cell.status, cell.last_transition == absent
                               ? std::nullopt
                               : std::optional(minus(cell.last_transition, created_)));
      save_text(cell.reason);
      save_text(cell.message);
    }
  }

  // States and timers go by name, never by position.
  void save_instance(const Resource& resource) {
    detail::Instance& instance = *resource.instance;
    const Definition& machine = *resource.machine;
    (*out_)(machine.regions);
    for (const detail::StateType& initial : machine.states.first(machine.regions)) {
      save_text(state_store_->pool_of(resource).state(
          static_cast<std::size_t>(std::countr_zero(instance.states & initial.region_states))));
    }
    save_status(instance.header, instance.entries.span());
    inner_.bytes.clear();
    inner_(instance.generation, instance.spec_unobserved, machine.timers.size());
    journal::put_bytes(inner_.bytes, state_store_->strings[instance.engine_notes]);
    for (std::size_t index = 0; const detail::Timer& timer : instance.timers()) {
      journal::put_bytes(inner_.bytes, machine.timers[index++]);
      inner_(timer);
    }
    instance.save_data(inner_);
    (*out_)(inner_.bytes);
  }

  // In an order that does not depend on how it was built up.
  void save_recorded(PackedStatus sheet) {
    (*out_)(sheet.states.size());
    for (const StringId state : sheet.states) save_text(state);
    std::ranges::sort(sheet.entries, {}, [this](const StatusEntry& cell) {
      return std::pair(cell.category, state_store_->strings[cell.name]);
    });
    save_status(sheet.header, sheet.entries);
    (*out_)(std::string());
  }

  const StateStore* state_store_;
  Encoder* out_;
  Encoder inner_;
  std::vector<std::uint32_t> refs_;  // by TextId
  std::uint32_t spelled_ = 0;
  const Resource* last_ = nullptr;
  std::int64_t created_ = 0;
};

class Loader {
 public:
  Loader(StateStore& state_store, const Rules& rules, Decoder& in)
      : state_store_(&state_store), rules_(&rules), in_(&in) {}

  void load_all() {
    (*in_)(layouts_);
    std::size_t left = in_->reader.size();
    state_store_->reserve(left);
    for (; left > 0; --left) {
      Resource& resource = load_identity();
      std::vector<Link> links = load_relations(resource);
      load_status();
      const std::string_view inner = in_->reader.bytes();
      if (resource.instance != nullptr) {
        load_instance(resource, inner);
      } else {
        *resource.mutable_relations().recorded = sheet_;
      }
      if (!state_store_->insert(resource)) ByteReader::fail("a resource comes twice");
      state_store_->exchange_links(resource, std::move(links));
    }
    for (const auto& [child, incarnation] : edges_) {
      Resource* parent = state_store_->find(incarnation);
      if (parent == nullptr || StateStore::would_close_cycle(*child, *parent))
        ByteReader::fail("a resource has a parent that it cannot have");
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

  StringId load_text() {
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
    created_ = plus(created_, load<std::int64_t>());
    resource.created = Time(Duration(created_));
    resource.version = incarnation_ + load<std::uint64_t>();
    return resource;
  }

  std::vector<Link> load_relations(Resource& resource) {
    std::vector<Link> links;
    if (!load<bool>()) return links;
    Relations& relations = resource.mutable_relations();
    (*in_)(relations.uid, links);
    for (std::size_t left = in_->reader.size(); left > 0; --left)
      edges_.emplace_back(&resource, load<Incarnation>());
    if (load<bool>()) relations.reported = std::make_unique<Status>(load<Status>());
    return links;
  }

  void load_status() {
    using Number = std::optional<std::int64_t>;
    sheet_.states.resize(in_->reader.size());
    for (StringId& state : sheet_.states) state = state_store_->strings.pin(load_text());
    sheet_.header = {.health = load<Health>(), .has_health = true};
    sheet_.header.generation = load<Number>().value_or(absent);
    sheet_.header.reason = load_text();
    sheet_.header.message = load_text();
    sheet_.entries.resize(in_->reader.size());
    for (StatusEntry& cell : sheet_.entries) {
      cell = {.category = load<StatusEntry::Category>(), .number = load<Number>().value_or(absent)};
      cell.name = load_text();
      if (cell.category != StatusEntry::Category::condition) continue;
      cell.status = load<Truth>();
      if (const auto since = load<Number>()) cell.last_transition = plus(*since, created_);
      cell.reason = load_text();
      cell.message = load_text();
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

  // A region that is new starts in its initial state.
  [[nodiscard]] detail::StateSet load_states(const Definition& machine) const {
    detail::StateSet states = 0;
    for (const StringId state : sheet_.states) {
      const std::size_t position = position_of(state, machine);
      if ((states & machine.states[position].region_states) != 0)
        throw VersionError(
            fmt::format("has two states of {} that are now of one region", machine.name));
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
    instance.header = sheet_.header;
    instance.entries.assign(sheet_.entries);
    inner_.reader = ByteReader(bytes);
    inner_(instance.generation, instance.spec_unobserved);
    std::size_t timers = inner_.reader.size();
    instance.engine_notes = state_store_->strings.intern(inner_.reader.bytes());
    for (detail::Timer timer; timers > 0; --timers) {
      const auto known = std::ranges::find(machine.timers, inner_.reader.bytes());
      inner_(timer);
      if (known != machine.timers.end())
        instance.timers()[static_cast<std::size_t>(known - machine.timers.begin())] = timer;
    }
    instance.load_data(data_version_, inner_.reader.rest(), inner_);
    instance.refresh_summary(nullptr);
  }

  StateStore* state_store_;
  const Rules* rules_;
  Decoder* in_;
  Decoder inner_;
  DataLayouts layouts_;
  std::map<const Definition*, std::uint32_t> versions_;  // of the data
  std::vector<StringId> strings_;
  std::vector<std::pair<Resource*, Incarnation>> edges_;  // whose parents may come later
  // Of the resource in hand.
  Incarnation incarnation_{};
  ResourcePool* pool_ = nullptr;
  std::uint32_t data_version_ = 0;
  Name name_;
  std::int64_t created_ = 0;
  PackedStatus sheet_;
};

}  // namespace

std::string save_snapshot(const StateStore& state_store) {
  Encoder encoder;
  encoder(state_store.ruleset, state_store.head, state_store.time, state_store.gaps,
          state_store.idempotency_keys, layouts_in(state_store));
  Saver(state_store, encoder).save_all();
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
  Loader(state_store, rules, decoder).load_all();
  decoder.reader.expect_end();
  return state_store;
}

std::optional<StateStore> try_load_snapshot(std::string_view bytes, const Rules& rules) try {
  const Ruleset ours = Ruleset::of(rules);
  const Ruleset theirs = ruleset_in(bytes);
  if (!ours.agrees_with(theirs) || !ours.changed_without_new_revision(theirs).empty())
    return std::nullopt;
  return read_snapshot(bytes, rules);
} catch (const DamageError&) {
  return std::nullopt;
} catch (const VersionError&) {
  return std::nullopt;
}

bool is_same_state(const StateStore& one, const StateStore& other) {
  const auto rest = [](const StateStore& state_store) {
    Encoder encoder;
    encoder(state_store.ruleset, state_store.head, state_store.time, state_store.gaps,
            state_store.idempotency_keys);
    return std::move(encoder.bytes);
  };
  return rest(one) == rest(other) && digest(one) == digest(other);
}

std::string digest(const StateStore& state_store) {
  Encoder encoder;
  Saver(state_store, encoder).save_all();
  const XXH128_hash_t hash = XXH3_128bits(encoder.bytes.data(), encoder.bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace recount::core
