#include "engine/incident/query/name_index.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

namespace recount::incident {

using capture::IndexedObject;
using capture::IndexedScope;
using capture::IndexKey;

void NameIndex::KeyTable::link() {
  buckets_.assign(std::bit_ceil(links_.size() / 2 + 1), no_position);
  for (Position position = 0; Link & link : links_)
    link.next = std::exchange(buckets_[bucket_of(link.key)], position++);
}

void NameIndex::KeyTable::find(IndexKey key, auto visit) const {
  for (Position next = buckets_[bucket_of(key)]; next != no_position; next = links_[next].next) {
    if (links_[next].key == key && !visit(links_[next].object)) return;
  }
}

NameIndex::NameIndex(std::vector<journal::AttachmentIndex> indexes)
    : indexes_(std::move(indexes)), decoded_(indexes_.begin(), indexes_.end()) {
  std::size_t size = 0;
  for (const capture::DecodedIndex& index : decoded_) {
    for (const IndexedScope& scope : index.scopes) size += scope.size;
  }
  objects_.reserve(size);
  by_name_.reserve(size);
  boost::unordered_flat_map<std::string_view, std::pair<const Name, Scope>*> by_encoded_name;
  for (const capture::DecodedIndex& index : decoded_) {
    end_of_streams_ = std::max(end_of_streams_, index.header.end_of_streams);
    for (const IndexedScope& indexed : index.scopes) {
      auto*& scope = by_encoded_name[indexed.encoded_name];
      if (scope == nullptr) scope = &*scopes_.try_emplace(indexed.name()).first;
      parts_.push_back({&index.header, &scope->first});
      add_objects(indexed, scope->second);
    }
  }
  by_name_.link();
  by_involved_object_.link();
}

void NameIndex::add_objects(const IndexedScope& indexed, Scope& scope) {
  const std::size_t first = objects_.size();
  indexed.for_each_object([this](std::string_view keys, std::string_view bytes) {
    const auto position = static_cast<Position>(objects_.size());
    objects_.push_back({.bytes = bytes, .part = static_cast<Position>(parts_.size() - 1)});
    by_name_.add(IndexedScope::key_at(keys, 0), position);
    for (std::size_t key = 1; key < keys.size() / sizeof(IndexKey); ++key)
      by_involved_object_.add(IndexedScope::key_at(keys, key), position);
  });
  scope.summary.merge(indexed.summary);
  scope.ranges.emplace_back(first, objects_.size());
}

IndexedObject NameIndex::decode(const Object& object) const {
  return {object.bytes, *parts_[object.part].header};
}

bool NameIndex::has_name(const Object& object, const Name& name) const {
  const Name& scope = *parts_[object.part].scope;
  return decode(object).name() == name.name && scope.space == name.space &&
         scope.kind == name.kind && scope.group == name.group;
}

const NameIndex::Object* NameIndex::last_object_of(const Name& name) const {
  if (last_found_ != nullptr && has_name(*last_found_, name)) return last_found_;
  const Object* last = nullptr;
  by_name_.find(capture::index_key(name), [&](Position position) {
    if (has_name(objects_[position], name)) last = &objects_[position];
    return last == nullptr;
  });
  return last_found_ = last;
}

// The last comes first.
std::vector<IndexedObject> NameIndex::objects_of(const Name& name) const {
  std::vector<IndexedObject> objects;
  by_name_.find(capture::index_key(name), [&](Position position) {
    if (has_name(objects_[position], name)) objects.push_back(decode(objects_[position]));
    return true;
  });
  return objects;
}

bool NameIndex::contains(const Name& name) const { return last_object_of(name) != nullptr; }

const NameIndex::History& NameIndex::history_of(const Name& name) const {
  static const History none;
  const Object* last = last_object_of(name);
  if (last == nullptr) return none;
  if (last->history != no_position) return histories_[last->history];
  History history;
  const std::vector<IndexedObject> objects = objects_of(name);
  for (const IndexedObject& object : objects | std::views::reverse) {
    const std::size_t earlier = history.entries.size();
    object.append_entries(history.entries);
    for (const capture::IndexEntry& entry : history.entries | std::views::drop(earlier)) {
      using capture::Form;
      if (entry.form == Form::object) history.digest = object.digest();
      if (entry.form == Form::removal || entry.form == Form::event) history.digest.reset();
    }
  }
  last->history = static_cast<Position>(histories_.size());
  return histories_.emplace_back(std::move(history));
}

std::vector<std::string_view> NameIndex::writers_of(const Name& name) const {
  std::vector<std::string_view> writers;
  for (const IndexedObject& object : objects_of(name)) object.append_writers(writers);
  return writers;
}

const std::vector<Name>& NameIndex::names_in(const Name& scope) const {
  static const std::vector<Name> none;
  const auto found = scopes_.find(scope);
  if (found == scopes_.end()) return none;
  std::optional<std::vector<Name>>& cached = found->second.names;
  if (cached) return *cached;
  std::vector<std::string_view> own_names;
  for (const auto& [first, end] : found->second.ranges) {
    for (std::size_t position = first; position < end; ++position)
      own_names.push_back(decode(objects_[position]).name());
  }
  std::ranges::sort(own_names);
  own_names.erase(std::ranges::unique(own_names).begin(), own_names.end());
  std::vector<Name>& names = cached.emplace();
  names.reserve(own_names.size());
  for (const std::string_view own : own_names) names.emplace_back(scope).name = own;
  return names;
}

std::set<Name> NameIndex::events_about(IndexKey key) const {
  std::set<Name> events;
  by_involved_object_.find(key, [&](Position position) {
    Name event = *parts_[objects_[position].part].scope;
    event.name = decode(objects_[position]).name();
    events.insert(std::move(event));
    return true;
  });
  return events;
}

std::vector<Sequence> NameIndex::sequences() const {
  std::vector<Sequence> sequences;
  std::vector<capture::IndexEntry> entries;
  for (const Object& object : objects_) {
    entries.clear();
    decode(object).append_entries(entries);
    for (const capture::IndexEntry& entry : entries) sequences.push_back(entry.sequence);
  }
  std::ranges::sort(sequences);
  return sequences;
}

}  // namespace recount::incident
