#include "engine/core/model/catalog.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "engine/core/model/schema.hpp"

namespace recount::core {
namespace {

// Returns the index of a stored event among its machine's events. Throws VersionError if this build
// cannot read the event.
std::size_t find_event_position(const Catalog::Entry& event, std::string_view journal) {
  const auto events = event.definition->events;
  const auto found = std::ranges::find_if(events, [&](const detail::EventType& type) {
    return type.child == nullptr && type.tag.name == event.name;
  });
  if (found == events.end()) {
    throw VersionError(fmt::format("{}: the journal has the event {} of {}, which this build lacks",
                                   journal, event.name, event.machine));
  }
  if (event.version < found->oldest_version || event.version > found->tag.version) {
    throw VersionError(
        fmt::format("{}: the journal has version {} of the event {} of {}, but this build reads "
                    "only versions {} to {}{}",
                    journal, event.version, event.name, event.machine, found->oldest_version,
                    found->tag.version,
                    event.version < found->oldest_version
                        ? "; keep the old struct as Previous, and write an upgrade function"
                        : ""));
  }
  if (!can_read(found->schema(event.version), event.schema)) {
    throw VersionError(fmt::format(
        "{}: version {} of the event {} of {} was written with other fields ({}); raise its "
        "version, and keep the old struct as Previous",
        journal, event.version, event.name, event.machine, describe_fields(event.schema)));
  }
  return static_cast<std::size_t>(found - events.begin());
}

}  // namespace

void Catalog::load(std::span<const std::string> encoded, const Rules& rules,
                   std::string_view journal_name) {
  for (const std::string& bytes : encoded) {
    Entry entry;
    try {
      entry = decode<Entry>(bytes);
      validate_schema(entry.schema);
    } catch (const DamageError& error) {
      throw DamageError(fmt::format("{}: damaged: catalog entry {}: {}", journal_name,
                                    entries_.size(), error.what()));
    }
    if (entry.category == Category::machine) {
      entry.definition = rules.find(entry.name);
      if (entry.definition == nullptr) has_unknown_machine_ = true;
    } else if (entry.category == Category::event) {
      entry.definition = rules.find(entry.machine);
      if (entry.definition != nullptr) entry.event = find_event_position(entry, journal_name);
    }
    add(std::move(entry));
  }
  written_count_ = entries_.size();
}

CatalogId Catalog::machine(const Definition& machine) {
  return find_or_add({Category::machine, {}, machine.name, 0}, &machine, 0);
}

CatalogId Catalog::event(const Definition& machine, std::size_t position) {
  const detail::EventType& type = machine.events[position];
  if (const auto found = events_.find(&type); found != events_.end()) return found->second;
  return events_[&type] = find_or_add(
             {Category::event, machine.name, type.tag.name, type.tag.version}, &machine, position);
}

CatalogId Catalog::name(Category category, std::string_view name) {
  return find_or_add({category, {}, name, 0}, nullptr, 0);
}

std::vector<std::string> Catalog::take_unwritten() {
  std::vector<std::string> added;
  for (; written_count_ < entries_.size(); ++written_count_)
    added.push_back(encode(*entries_[written_count_]));
  return added;
}

void Catalog::roll_back_to(std::size_t old_size) {
  if (old_size == entries_.size()) return;
  events_.clear();
  for (; entries_.size() > old_size; entries_.pop_back()) {
    const Entry& last = *entries_.back();
    ids_.erase(Key{last.category, last.machine, last.name, last.version});
  }
}

CatalogId Catalog::find_or_add(const Key& key, const Definition* definition, std::size_t event) {
  if (const auto found = ids_.find(key); found != ids_.end()) return found->second;
  const auto& [category, machine, name, version] = key;
  return add({.category = category,
              .machine = std::string(machine),
              .name = std::string(name),
              .version = version,
              .schema = category == Category::event ? definition->events[event].schema(version)
                                                    : detail::Schema(),
              .definition = definition,
              .event = event});
}

CatalogId Catalog::add(Entry entry) {
  const auto id = static_cast<CatalogId>(entries_.size());
  const Entry& added = *entries_.emplace_back(std::make_unique<Entry>(std::move(entry)));
  ids_.emplace(Key{added.category, added.machine, added.name, added.version}, id);
  return id;
}

}  // namespace recount::core
