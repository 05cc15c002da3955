#include "engine/core/model/catalog.hpp"

#include <algorithm>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>
#include <recount/detail/event_types.hpp>
#include <recount/error.hpp>

#include "engine/core/model/schema.hpp"
#include "engine/core/model/schema_match.hpp"

namespace recount::core {
namespace {

std::string encode_entry(const Catalog::Entry& entry) {
  Encoder encoder;
  encoder(entry.category, entry.machine, entry.name, entry.version, entry.schema);
  if (entry.category == Catalog::Category::event) encoder(earlier_names_of(entry.schema));
  if (entry.category == Catalog::Category::erasure) encoder(entry.erasure);
  return encoder.bytes.take();
}

Catalog::Entry decode_entry(std::string_view bytes) {
  Catalog::Entry entry;
  Decoder decoder(bytes);
  decoder(entry.category, entry.machine, entry.name, entry.version, entry.schema);
  validate_schema(entry.schema);
  if (entry.category == Catalog::Category::erasure) decoder(entry.erasure);
  entry.has_fixed_names = !decoder.reader.rest().empty();
  if (entry.has_fixed_names)
    set_earlier_names(entry.schema, decode<EarlierNames>(decoder.reader.rest()));
  return entry;
}

// Returns why a build that has the entry's version of the event cannot read it, or nothing.
std::string compare_event_fields(const Catalog::Entry& event) {
  const detail::Schema current = event.type->schema(event.version);
  const std::string subject =
      fmt::format("version {} of the event {} of {} was written with other fields ({})",
                  event.version, event.name, event.machine, describe_fields(event.schema));
  constexpr std::string_view new_version = "raise its version, and keep the old struct as Previous";
  if (!has_same_shape(current, event.schema)) return fmt::format("{}; {}", subject, new_version);
  const std::vector<Rename> renames = undeclared_renames(current, event.schema);
  if (renames.empty() || !event.has_fixed_names) return {};
  return fmt::format(
      "{}; if {} is not the same thing as {}, {}; if only the name has changed, add this line to "
      "the event: {}",
      subject, renames.front().is, renames.front().was, new_version, declaration_of(renames));
}

std::string explain_unreadable(const Catalog::Entry& event) {
  if (event.type == nullptr) {
    return fmt::format("the journal has the event {} of {}, which this build lacks", event.name,
                       event.machine);
  }
  return fmt::format(
      "the journal has version {} of the event {} of {}, but this build reads only versions {} to "
      "{}{}",
      event.version, event.name, event.machine, event.type->oldest_version, event.type->tag.version,
      event.version < event.type->oldest_version
          ? "; keep the old struct as Previous, and write an upgrade function"
          : "");
}

}  // namespace

void Catalog::load(std::span<const std::string> encoded, const Rules& rules,
                   std::string_view journal_name) {
  journal_name_ = journal_name;
  for (const std::string& bytes : encoded) {
    Entry entry;
    try {
      entry = decode_entry(bytes);
    } catch (const DamageError& error) {
      throw DamageError(fmt::format("{}: damaged: catalog entry {}: {}", journal_name,
                                    entries_.size(), error.what()));
    }
    match(entry, rules);
    add(std::move(entry));
  }
  written_count_ = entries_.size();
}

void Catalog::match(const Rules& rules) {
  has_unknown_machine_ = false;
  events_.clear();
  for (const auto& entry : entries_) match(*entry, rules);
}

void Catalog::match(Entry& entry, const Rules& rules) {
  if (entry.category == Category::machine) {
    entry.definition = rules.find(entry.name);
    if (entry.definition == nullptr) has_unknown_machine_ = true;
  }
  if (entry.category != Category::event) return;
  const Definition* machine = rules.find(entry.machine);
  entry.definition = nullptr;
  entry.type = nullptr;
  entry.why_unreadable.clear();
  entry.has_other_fields = false;
  if (machine == nullptr) return;
  for (std::size_t position = 0; position < machine->events.size(); ++position) {
    const detail::EventType& type = machine->events[position];
    if (type.child != nullptr || type.tag.name != entry.name) continue;
    entry.type = &type;
    entry.event = position;
  }
  const bool has_version = entry.type != nullptr && entry.type->oldest_version <= entry.version &&
                           entry.version <= entry.type->tag.version;
  entry.why_unreadable = has_version ? compare_event_fields(entry) : explain_unreadable(entry);
  entry.has_other_fields = has_version && !entry.why_unreadable.empty();
  if (entry.why_unreadable.empty()) entry.definition = machine;
}

void Catalog::check_all_readable() const {
  for (const auto& entry : entries_) {
    if (!entry->why_unreadable.empty())
      throw VersionError(fmt::format("{}: {}", journal_name_, entry->why_unreadable));
  }
}

void Catalog::check_same_fields() const {
  for (const auto& entry : entries_) {
    if (entry->has_other_fields)
      throw VersionError(fmt::format("{}: {}", journal_name_, entry->why_unreadable));
  }
}

std::vector<std::pair<std::uint64_t, std::string>> Catalog::update_names() {
  std::vector<std::pair<std::uint64_t, std::string>> updated;
  for (std::uint64_t id = 0; id < written_count_; ++id) {
    Entry& entry = *entries_[id];
    if (entry.category != Category::event || entry.definition == nullptr) continue;
    detail::Schema merged = merge_names(entry.type->schema(entry.version), entry.schema);
    if (entry.has_fixed_names && merged == entry.schema) continue;
    entry.schema = std::move(merged);
    entry.has_fixed_names = true;
    updated.emplace_back(id, encode_entry(entry));
  }
  return updated;
}

std::set<std::string, std::less<>> Catalog::names_in(Category category) const {
  std::set<std::string, std::less<>> names;
  for (const auto& entry : entries_) {
    if (entry->category == category) names.insert(entry->name);
  }
  return names;
}

std::vector<const Erasure*> Catalog::erasures() const {
  std::vector<const Erasure*> completed;
  for (const auto& entry : entries_) {
    if (entry->erasure.record != Sequence::none) completed.push_back(&entry->erasure);
  }
  return completed;
}

MachineNames Catalog::not_replayable(Sequence after, Sequence until) const {
  MachineNames machines;
  for (const Erasure* erasure : erasures()) {
    if (erasure->overlaps(after, until))
      machines.insert(erasure->not_replayable.begin(), erasure->not_replayable.end());
  }
  return machines;
}

std::string Catalog::encode_erasure(const Erasure& erasure) {
  return encode_entry({.category = Category::erasure, .erasure = erasure});
}

std::vector<CatalogId> Catalog::driven_machines() const {
  std::vector<CatalogId> ids;
  for (std::uint32_t id = 0; id < entries_.size(); ++id) {
    if (entries_[id]->category == Category::machine && entries_[id]->version == driven_version)
      ids.push_back(CatalogId{id});
  }
  return ids;
}

CatalogId Catalog::machine(const Definition& machine, Origin origin) {
  return find_or_add(
      {Category::machine, {}, machine.name, origin == Origin::driven ? driven_version : 0},
      &machine, 0);
}

CatalogId Catalog::event(const Definition& machine, std::size_t position) {
  const detail::EventType& type = machine.events[position];
  const std::pair key(&machine, position);
  if (const auto found = events_.find(key); found != events_.end()) return found->second;
  return events_[key] = find_or_add(
             {Category::event, machine.name, type.tag.name, type.tag.version}, &machine, position);
}

CatalogId Catalog::name(Category category, std::string_view name) {
  return find_or_add({category, {}, name, 0}, nullptr, 0);
}

std::vector<std::string> Catalog::take_unwritten() {
  std::vector<std::string> added;
  for (; written_count_ < entries_.size(); ++written_count_)
    added.push_back(encode_entry(*entries_[written_count_]));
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
              .type = category == Category::event ? &definition->events[event] : nullptr,
              .event = event});
}

CatalogId Catalog::add(Entry entry) {
  const auto id = static_cast<CatalogId>(entries_.size());
  const Entry& added = *entries_.emplace_back(std::make_unique<Entry>(std::move(entry)));
  ids_.emplace(Key{added.category, added.machine, added.name, added.version}, id);
  return id;
}

}  // namespace recount::core

void recount::detail::throw_unreadable_version(const Tag& tag, std::uint32_t version) {
  throw VersionError(
      fmt::format("the record has version {} of the event {}, which this build has no struct for",
                  version, tag.name));
}
