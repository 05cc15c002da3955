#include "engine/core/snapshot.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>
#include <xxhash.h>

#include <recount/codec.hpp>
#include <recount/error.hpp>

namespace recount::core {
namespace {

using journal::ByteReader;

// All of an instance but its data. States and timers go by name, never by position.
struct SavedInstance {
  std::vector<std::string> states;
  std::map<std::string, detail::Timer> timers;
  Generation generation = 0;
  Generation observed_generation = 0;
  std::vector<detail::ConditionStamp> stamps;
  std::vector<std::string> caveats;

  void serialize(auto& archive) {
    archive(states, timers, generation, observed_generation, stamps, caveats);
  }
};

void save_instance(Encoder& encoder, const Definition& machine, detail::Instance& instance) {
  SavedInstance saved{.states = std::vector<std::string>(machine.regions),
                      .generation = instance.generation,
                      .observed_generation = instance.observed_generation,
                      .stamps = {instance.stamps.begin(), instance.stamps.end()},
                      .caveats = instance.caveats};
  for (std::size_t index = 0; const auto& [name, region] : machine.states) {
    if ((instance.states >> index++ & 1U) != 0) saved.states[region] = name;
  }
  for (std::size_t index = 0; const detail::Timer& timer : instance.timers()) {
    saved.timers.emplace(machine.timers[index++], timer);
  }
  encoder(saved);
  instance.save_data(encoder);
}

std::unique_ptr<detail::Instance> load_instance(Decoder& decoder, const Definition& machine) {
  SavedInstance saved;
  decoder(saved);
  std::unique_ptr<detail::Instance> instance = machine.make();
  if (saved.states.size() != machine.regions) ByteReader::fail("it has other regions");
  for (std::size_t region = 0; region < machine.regions; ++region) {
    const auto state =
        std::ranges::find(machine.states, saved.states[region], &detail::StateType::name);
    if (state == machine.states.end() || state->region != region) ByteReader::fail("no such state");
    instance->states |= detail::StateSet{1} << (state - machine.states.begin());
  }
  for (std::size_t index = 0; detail::Timer & timer : instance->timers()) {
    timer = saved.timers[std::string(machine.timers[index++])];
  }
  instance->generation = saved.generation;
  instance->observed_generation = saved.observed_generation;
  instance->stamps.assign(saved.stamps.begin(), saved.stamps.end());
  instance->caveats = std::move(saved.caveats);
  instance->load_data(decoder);
  instance->publish();
  return instance;
}

void identity(auto& archive, auto& resource) {
  archive(resource.incarnation, resource.name, resource.uid, resource.machine_name, resource.origin,
          resource.created, resource.version);
}

void save_resource(Encoder& encoder, const Resource& resource) {
  std::vector<Incarnation> parents;
  parents.reserve(resource.parents.size());
  for (const Resource* parent : resource.parents) parents.push_back(parent->incarnation);
  identity(encoder, resource);
  encoder(resource.links, parents,
          resource.reported ? std::optional(*resource.reported) : std::nullopt);
  if (resource.machine != nullptr) {
    save_instance(encoder, *resource.machine, *resource.instance);
  } else {
    encoder(*resource.recorded);
  }
}

// Returns it with its parents, which may come later in the snapshot.
std::pair<Resource*, std::vector<Incarnation>> load_resource(Decoder& decoder, const Rules& rules,
                                                             World& world) {
  auto resource = std::make_unique<Resource>();
  std::vector<Link> links;
  std::vector<Incarnation> parents;
  std::optional<Status> reported;
  identity(decoder, *resource);
  decoder(links, parents, reported);
  if (reported) resource->reported = std::make_unique<Status>(std::move(*reported));
  resource->machine = rules.find(resource->machine_name);
  if (resource->machine == nullptr) ByteReader::fail("no such machine");
  if (world.find(resource->incarnation) != nullptr || world.find(resource->name) != nullptr) {
    ByteReader::fail("a resource comes twice");
  }
  resource->instance = load_instance(decoder, *resource->machine);
  Resource& inserted = world.insert(std::move(resource));
  world.exchange_links(inserted, std::move(links));
  return {&inserted, std::move(parents)};
}

void save_resources(Encoder& encoder, const World& world) {
  journal::put_varint(encoder.bytes, world.size());
  for (const Resource* resource : world.by_name() | std::views::values) {
    save_resource(encoder, *resource);
  }
}

}  // namespace

std::string save_snapshot(const World& world, const Rules& rules) {
  Encoder encoder;
  encoder(Ruleset::of(rules), world.head, world.time, world.ruleset, world.gaps, world.receipts);
  save_resources(encoder, world);
  return std::move(encoder.bytes);
}

std::optional<World> load_snapshot(std::string_view bytes, const Rules& rules) try {
  Decoder decoder(bytes);
  Ruleset taken_under;
  decoder(taken_under);
  if (taken_under != Ruleset::of(rules)) return std::nullopt;
  World world;
  decoder(world.head, world.time, world.ruleset, world.gaps, world.receipts);
  std::vector<std::pair<Resource*, std::vector<Incarnation>>> edges(decoder.reader.size());
  for (auto& entry : edges) entry = load_resource(decoder, rules, world);
  decoder.reader.expect_end();
  for (const auto& [child, parents] : edges) {
    for (const Incarnation incarnation : parents) {
      Resource* parent = world.find(incarnation);
      if (parent == nullptr || World::would_close_cycle(*child, *parent)) return std::nullopt;
      World::attach(*child, *parent);
    }
  }
  return world;
} catch (const DamageError&) {
  return std::nullopt;
}

std::string digest(const World& world) {
  Encoder encoder;
  save_resources(encoder, world);
  const XXH128_hash_t hash = XXH3_128bits(encoder.bytes.data(), encoder.bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace recount::core
