// Decodes snapshots.
#include <algorithm>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "engine/core/model/unreadable_kind.hpp"
#include "engine/core/storage/data_reader.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {
namespace {

using journal::ByteReader;

std::int64_t wrapping_add(std::int64_t left, std::int64_t right) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(left) +
                                   static_cast<std::uint64_t>(right));
}

// Leaves the decoder after the ruleset.
SnapshotHeader decode_header(std::string_view bytes, Decoder& decoder) {
  SnapshotHeader header;
  decoder.reader = ByteReader(bytes);
  if (bytes.starts_with(snapshot_marker)) {
    decoder.reader.take(snapshot_marker.size());
    decoder(header.last_permanent, header.host_rules);
  }
  decoder(header.ruleset);
  return header;
}

// Decodes everything before the list of resources.
DataLayouts decode_preamble(std::string_view bytes, Decoder& decoder, StateStore& state_store) {
  SnapshotHeader header = decode_header(bytes, decoder);
  state_store.ruleset = std::move(header.ruleset);
  state_store.host_rules = std::move(header.host_rules);
  DataLayouts layouts;
  decoder(state_store.head, state_store.time, state_store.gaps, state_store.idempotency_keys,
          layouts);
  for (auto& [machine, layout] : layouts) {
    validate_schema(layout.schema);
    // This copy also has the earlier names of the fields.
    if (const MachineLayout* whole = find_layout(state_store.host_rules, machine))
      layout = whole->data;
  }
  return layouts;
}

// Decodes the list of resources and the summaries into a StateStore that has no resources yet.
class SnapshotReader {
 public:
  SnapshotReader(StateStore& state_store, const Rules& rules, const SnapshotOptions& options,
                 const DataLayouts& layouts, Decoder& in)
      : state_store_(&state_store),
        rules_(&rules),
        options_(&options),
        layouts_(&layouts),
        in_(&in) {}

  void load_all() {
    std::size_t remaining = in_->reader.size();
    state_store_->reserve(remaining);
    for (; remaining > 0; --remaining) {
      Resource& resource = load_identity();
      std::vector<Link> links = load_relations(resource);
      load_status();
      const std::string_view machine_part = in_->reader.bytes();
      if (resource.instance != nullptr) {
        run_machine_code(resource, [&] { load_instance(resource, machine_part); });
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
    if (state_store_->host_rules) load_summaries();
  }

 private:
  // How the resources of one machine are read.
  struct KindReader {
    const MachineLayout* layout = nullptr;
    const Substitute* substitute = nullptr;
    std::optional<DataReader> data;  // unless there is a substitute
    bool reads_summaries = false;
  };

  const KindReader& reader_for(const Definition& machine) {
    const auto [found, is_new] = kinds_.try_emplace(&machine);
    KindReader& kind = found->second;
    if (!is_new) return kind;
    kind.layout = find_layout(state_store_->host_rules, machine.name);
    kind.reads_summaries = machine.summary_schema != nullptr && kind.layout != nullptr &&
                           kind.layout->has_summary_type_of(machine);
    const auto layout = layouts_->find(machine.name);
    if (layout == layouts_->end()) ByteReader::fail("the layout of a machine's data is missing");
    if (const auto given = options_->substitutes.find(&machine);
        given != options_->substitutes.end()) {
      kind.substitute = &given->second;
    } else {
      kind.data.emplace(machine, layout->second,
                        options_->is_for_rebuild && !state_store_->host_rules);
    }
    return kind;
  }

  // A summary is decoded only if the machine now computes another one.
  void load_summaries() {
    Encoder computed;
    for (const Resource* previous = nullptr; const auto& [child, parent] : edges_) {
      if (std::exchange(previous, child) == child) continue;
      const std::string_view stored = in_->reader.bytes();
      if (child->machine == nullptr || !reader_for(*child->machine).reads_summaries) continue;
      computed.bytes.clear();
      child->instance->save_summary(computed);
      if (computed.bytes != stored) child->instance->load_summary(stored, machine_part_);
    }
  }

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
      kind_ = pool_->machine() != nullptr ? &reader_for(*pool_->machine()) : nullptr;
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

  // Returns nothing if the state's region has been removed.
  [[nodiscard]] std::optional<std::size_t> position_of(StringId state,
                                                       const Definition& machine) const {
    const bool is_same_revision =
        kind_->layout == nullptr || kind_->layout->revision == machine.revision;
    for (std::size_t position = 0; is_same_revision && position < machine.states.size();
         ++position) {
      if (pool_->state(position) == state) return position;
    }
    const std::string_view name = state_store_->strings[state];
    const StateMatch match = match_state(name, machine, kind_->layout);
    if (match.position || match.is_dropped) return match.position;
    const Ruleset::Machine* writer = state_store_->ruleset.find(machine.name);
    throw UnreadableKind(
        machine.name,
        fmt::format(
            "has the state {} of {}, which this build lacks; {}", name, machine.name,
            writer != nullptr && writer->revision > machine.revision
                ? "before a rollback, let the newer build move its resources out of that state"
                : "list it in renamed_states, with an empty new name if its region is gone"));
  }

  // A region that was added to the machine after the snapshot starts in its initial state.
  [[nodiscard]] detail::StateSet load_states(const Definition& machine) const {
    detail::StateSet states = 0;
    for (const StringId state : status_.states) {
      const std::optional<std::size_t> position = position_of(state, machine);
      if (!position) continue;
      if ((states & machine.states[*position].region_states) != 0) {
        throw UnreadableKind(
            machine.name,
            fmt::format("has two states of {} that are in the same region in this build",
                        machine.name));
      }
      states |= detail::StateSet{1} << *position;
    }
    return with_initial_states(states, machine);
  }

  void load_instance(Resource& resource, std::string_view bytes) {
    detail::Instance& instance = *resource.instance;
    const Definition& machine = *resource.machine;
    instance.header = status_.header;
    instance.entries.assign(status_.entries);
    machine_part_.reader = ByteReader(bytes);
    machine_part_(instance.generation, instance.spec_unobserved);
    std::size_t timers = machine_part_.reader.size();
    instance.engine_notes = state_store_->strings.intern(machine_part_.reader.bytes());
    stored_timers_.clear();
    for (detail::Timer timer; timers > 0; --timers) {
      const auto known = std::ranges::find(machine.timers, machine_part_.reader.bytes());
      machine_part_(timer);
      if (known == machine.timers.end()) continue;
      stored_timers_.push_back(static_cast<std::size_t>(known - machine.timers.begin()));
      instance.timers()[stored_timers_.back()] = timer;
    }
    const std::string_view data = machine_part_.reader.rest();
    if (kind_->data) {
      instance.states = load_states(machine);
      kind_->data->load(resource, data, machine_part_);
      if (options_->changed_by_upgrade != nullptr &&
          kind_->data->has_changed_old_field(resource, data))
        options_->changed_by_upgrade->insert(resource.incarnation);
    } else {
      StoredInstance stored{.timers = stored_timers_, .data = data};
      for (const StringId state : status_.states)
        stored.states.push_back(state_store_->strings[state]);
      (*kind_->substitute)(stored, resource);
    }
    instance.refresh_summary(nullptr);
  }

  StateStore* state_store_;
  const Rules* rules_;
  const SnapshotOptions* options_;
  const DataLayouts* layouts_;
  Decoder* in_;
  Decoder machine_part_;
  std::map<const Definition*, KindReader> kinds_;
  std::vector<StringId> strings_;
  // Child and parent. They are attached at the end, because a parent may follow its child.
  std::vector<std::pair<Resource*, Incarnation>> edges_;
  // The remaining members describe the resource that is being loaded. They carry over to the next
  // resource, which is stored relative to this resource.
  Incarnation incarnation_{};
  ResourcePool* pool_ = nullptr;
  const KindReader* kind_ = nullptr;
  std::vector<std::size_t> stored_timers_;
  Name name_;
  std::int64_t created_ = 0;
  PackedStatus status_;
};

}  // namespace

SnapshotHeader read_header(std::string_view snapshot) {
  Decoder decoder;
  return decode_header(snapshot, decoder);
}

DataLayouts read_data_layouts(std::string_view snapshot) {
  Decoder decoder;
  StateStore unused;
  return decode_preamble(snapshot, decoder, unused);
}

StateStore read_snapshot(std::string_view bytes, const Rules& rules,
                         const SnapshotOptions& options) {
  Decoder decoder;
  StateStore state_store;
  const DataLayouts layouts = decode_preamble(bytes, decoder, state_store);
  SnapshotReader(state_store, rules, options, layouts, decoder).load_all();
  if (state_store.host_rules && !decoder.reader.rest().empty()) {
    std::optional<Time> down_until;
    decoder(down_until, state_store.unique_indexes);
    state_store.down_until = down_until.value_or(Time::min());
  }
  decoder.reader.expect_end();
  return state_store;
}

std::optional<StateStore> try_load_snapshot(std::string_view bytes, const Rules& rules) try {
  const Ruleset current = Ruleset::of(rules);
  const Ruleset stored = read_header(bytes).ruleset;
  if (!current.agrees_with(stored) || !current.changed_without_new_revision(stored).empty())
    return std::nullopt;
  return read_snapshot(bytes, rules);
} catch (const DamageError&) {
  return std::nullopt;
} catch (const VersionError&) {
  return std::nullopt;
}

}  // namespace recount::core
