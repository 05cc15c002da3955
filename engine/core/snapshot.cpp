#include "engine/core/snapshot.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>
#include <xxhash.h>

#include <recount/codec.hpp>
#include <recount/error.hpp>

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

class Saver {
 public:
  Saver(const World& world, Encoder& out)
      : world_(&world), out_(&out), refs_(world.texts.pinned().size()) {}

  void save_all() {
    put_varint(out_->bytes, world_->size());
    for (const Resource* resource : world_->by_age()) {
      save_identity(*resource);
      save_relations(resource->extras());
      if (resource->instance != nullptr) {
        save_instance(*resource);
      } else {
        save_recorded(*resource->extras().recorded);
      }
      last_ = resource;
    }
  }

 private:
  void save_text(TextId id) {
    std::uint32_t& ref = refs_[static_cast<std::size_t>(id)];
    put_varint(out_->bytes, ref);
    if (ref != 0) return;
    journal::put_bytes(out_->bytes, world_->texts[id]);
    ref = ++spelled_;
  }

  void save_identity(const Resource& resource) {
    const Name& name = resource.name;
    const bool is_like_last = last_ != nullptr && last_->population == resource.population &&
                              last_->name.space == name.space && last_->name.kind == name.kind &&
                              last_->name.group == name.group;
    (*out_)(resource.incarnation - (last_ != nullptr ? last_->incarnation : Incarnation::none),
            is_like_last);
    if (!is_like_last)
      (*out_)(world_->population_of(resource).name(), name.group, name.kind, name.space);
    created_ = resource.created.time_since_epoch().count();
    (*out_)(name.name, resource.origin,
            minus(created_, last_ != nullptr ? last_->created.time_since_epoch().count() : 0),
            resource.version - resource.incarnation);
  }

  void save_relations(const Extras& extras) {
    const bool has_any = !extras.uid.empty() || !extras.links.empty() || extras.reported;
    (*out_)(has_any);
    if (!has_any) return;
    (*out_)(extras.uid, extras.links, extras.parents.size());
    for (const Resource* parent : extras.parents) (*out_)(parent->incarnation);
    (*out_)(extras.reported != nullptr);
    if (extras.reported) (*out_)(*extras.reported);
  }

  void save_status(const Headline& headline, std::span<const Cell> cells) {
    (*out_)(headline.health, present(headline.generation));
    save_text(headline.reason);
    save_text(headline.message);
    (*out_)(cells.size());
    for (const Cell& cell : cells) {
      (*out_)(cell.sort, present(cell.number));
      save_text(cell.name);
      if (cell.sort != Cell::Sort::condition) continue;
      (*out_)(cell.status,
              cell.since == absent ? std::nullopt : std::optional(minus(cell.since, created_)));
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
      save_text(world_->population_of(resource).state(
          static_cast<std::size_t>(std::countr_zero(instance.states & initial.neighbours))));
    }
    save_status(instance.headline, instance.cells.span());
    inner_.bytes.clear();
    inner_(instance.generation, instance.lags, machine.timers.size());
    journal::put_bytes(inner_.bytes, world_->texts[instance.caveats]);
    for (std::size_t index = 0; const detail::Timer& timer : instance.timers()) {
      journal::put_bytes(inner_.bytes, machine.timers[index++]);
      inner_(timer);
    }
    instance.save_data(inner_);
    (*out_)(inner_.bytes);
  }

  // In an order that does not depend on how it was built up.
  void save_recorded(Sheet sheet) {
    (*out_)(sheet.states.size());
    for (const TextId state : sheet.states) save_text(state);
    std::ranges::sort(sheet.cells, {}, [this](const Cell& cell) {
      return std::pair(cell.sort, world_->texts[cell.name]);
    });
    save_status(sheet.headline, sheet.cells);
    (*out_)(std::string());
  }

  const World* world_;
  Encoder* out_;
  Encoder inner_;
  std::vector<std::uint32_t> refs_;  // by TextId
  std::uint32_t spelled_ = 0;
  const Resource* last_ = nullptr;
  std::int64_t created_ = 0;
};

class Loader {
 public:
  Loader(World& world, const Rules& rules, Decoder& in)
      : world_(&world), rules_(&rules), in_(&in) {}

  void load_all() {
    std::size_t left = in_->reader.size();
    world_->reserve(left);
    for (; left > 0; --left) {
      Resource& resource = load_identity();
      std::vector<Link> links = load_relations(resource);
      load_status();
      const std::string_view inner = in_->reader.bytes();
      if (resource.instance != nullptr) {
        load_instance(resource, inner);
      } else {
        *resource.change_extras().recorded = sheet_;
      }
      if (!world_->insert(resource)) ByteReader::fail("a resource comes twice");
      world_->exchange_links(resource, std::move(links));
    }
    for (const auto& [child, incarnation] : edges_) {
      Resource* parent = world_->find(incarnation);
      if (parent == nullptr || World::would_close_cycle(*child, *parent))
        ByteReader::fail("a resource has a parent that it cannot have");
      World::attach(*child, *parent);
    }
  }

 private:
  template <class Value>
  Value load() {
    Value value{};
    (*in_)(value);
    return value;
  }

  TextId load_text() {
    const std::uint64_t ref = in_->reader.varint_up_to(texts_.size());
    return ref == 0 ? texts_.emplace_back(world_->texts.id_of(in_->reader.bytes()))
                    : texts_[ref - 1];
  }

  Resource& load_identity() {
    incarnation_ = incarnation_ + load<std::uint64_t>();
    if (!load<bool>()) {
      const auto machine = load<std::string>();
      population_ = &world_->population(machine, rules_->find(machine));
      (*in_)(name_.group, name_.kind, name_.space);
    }
    if (population_ == nullptr) ByteReader::fail("a resource has no machine");
    Resource& resource = population_->take_slot();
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
    Extras& extras = resource.change_extras();
    (*in_)(extras.uid, links);
    for (std::size_t left = in_->reader.size(); left > 0; --left)
      edges_.emplace_back(&resource, load<Incarnation>());
    if (load<bool>()) extras.reported = std::make_unique<Status>(load<Status>());
    return links;
  }

  void load_status() {
    using Number = std::optional<std::int64_t>;
    sheet_.states.resize(in_->reader.size());
    for (TextId& state : sheet_.states) state = world_->texts.pin(load_text());
    sheet_.headline = {.health = load<Health>(), .has_health = true};
    sheet_.headline.generation = load<Number>().value_or(absent);
    sheet_.headline.reason = load_text();
    sheet_.headline.message = load_text();
    sheet_.cells.resize(in_->reader.size());
    for (Cell& cell : sheet_.cells) {
      cell = {.sort = load<Cell::Sort>(), .number = load<Number>().value_or(absent)};
      cell.name = load_text();
      if (cell.sort != Cell::Sort::condition) continue;
      cell.status = load<Truth>();
      if (const auto since = load<Number>()) cell.since = plus(*since, created_);
      cell.reason = load_text();
      cell.message = load_text();
    }
  }

  void load_instance(Resource& resource, std::string_view bytes) {
    detail::Instance& instance = *resource.instance;
    const Definition& machine = *resource.machine;
    if (sheet_.states.size() != machine.regions) ByteReader::fail("it has other regions");
    for (std::size_t state = 0; state < machine.states.size(); ++state) {
      instance.states |=
          detail::StateSet{sheet_.states[machine.states[state].region] == population_->state(state)}
          << state;
    }
    if (static_cast<std::size_t>(std::popcount(instance.states)) != machine.regions)
      ByteReader::fail("no such state");
    instance.headline = sheet_.headline;
    instance.cells.assign(sheet_.cells);
    inner_.reader = ByteReader(bytes);
    inner_(instance.generation, instance.lags);
    if (inner_.reader.varint() != machine.timers.size()) ByteReader::fail("it has other timers");
    instance.caveats = world_->texts.id_of(inner_.reader.bytes());
    for (std::size_t index = 0; detail::Timer & timer : instance.timers()) {
      if (inner_.reader.bytes() != machine.timers[index++]) ByteReader::fail("no such timer");
      inner_(timer);
    }
    instance.load_data(inner_);
    inner_.reader.expect_end();
    instance.publish(nullptr);
  }

  World* world_;
  const Rules* rules_;
  Decoder* in_;
  Decoder inner_;
  std::vector<TextId> texts_;
  std::vector<std::pair<Resource*, Incarnation>> edges_;  // whose parents may come later
  // Of the resource in hand.
  Incarnation incarnation_{};
  Population* population_ = nullptr;
  Name name_;
  std::int64_t created_ = 0;
  Sheet sheet_;
};

}  // namespace

std::string save_snapshot(const World& world) {
  Encoder encoder;
  encoder(world.ruleset, world.head, world.time, world.gaps, world.receipts);
  Saver(world, encoder).save_all();
  return std::move(encoder.bytes);
}

std::optional<World> load_snapshot(std::string_view bytes, const Rules& rules) try {
  Decoder decoder(bytes);
  World world;
  decoder(world.ruleset);
  const Ruleset ours = Ruleset::of(rules);
  if (!ours.agrees_with(world.ruleset) || !ours.unraised_revisions(world.ruleset).empty())
    return std::nullopt;
  decoder(world.head, world.time, world.gaps, world.receipts);
  Loader(world, rules, decoder).load_all();
  decoder.reader.expect_end();
  return world;
} catch (const DamageError&) {
  return std::nullopt;
}

std::string digest(const World& world) {
  Encoder encoder;
  Saver(world, encoder).save_all();
  const XXH128_hash_t hash = XXH3_128bits(encoder.bytes.data(), encoder.bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace recount::core
