#include "engine/capture/observation_index.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/capture/kube/involved_object.hpp"
#include "engine/capture/kube/object.hpp"

namespace recount::capture {
namespace {

using journal::ByteReader;
using journal::put_bytes;
using journal::put_signed;
using journal::put_varint;

// What an observation does to `IndexEntry::is_stale`.
enum class Staleness : std::uint8_t { unchanged, fresh, stale };

Staleness staleness_after(const Observation& observation) {
  if (observation.content == Content::uncertain) return Staleness::stale;
  if (observation.form == Form::object)
    return observation.is_status_unlogged ? Staleness::stale : Staleness::fresh;
  return observation.form == Form::missed || observation.form == Form::unseen
             ? Staleness::stale
             : Staleness::unchanged;
}

IndexKey extended_key(IndexKey key, std::string_view text) {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  return IndexKey{(std::rotl(static_cast<std::uint64_t>(key), 27) * odd) ^ journal::hash(text)};
}

IndexKey key_of_involved_object(Json event) {
  const auto [name, uid] = involved_object(event);
  // A kubelet gives its Node's name in place of the uid.
  return !uid.empty() && uid != name.name ? index_key(uid) : index_key(name);
}

void put_key(std::string& out, IndexKey key) {
  for (unsigned byte = 0; byte < sizeof key; ++byte)
    out.push_back(static_cast<char>(static_cast<std::uint64_t>(key) >> (8 * byte)));
}

// Times are counted modulo 2^64, because an unknown time is the lowest.
std::uint64_t bits_of(Time time) {
  return static_cast<std::uint64_t>(time.time_since_epoch().count());
}

Time time_after(Time time, std::int64_t difference) {
  return Time(
      Duration(static_cast<std::int64_t>(bits_of(time) + static_cast<std::uint64_t>(difference))));
}

template <class Enum>
Enum named_value(std::uint64_t value) {
  if (value >= names(Enum{}).size()) ByteReader::fail("an enum is out of range");
  return static_cast<Enum>(value);
}

}  // namespace

IndexKey index_key(std::string_view text) { return extended_key({}, text); }

IndexKey index_key(const Name& name) {
  return extended_key(extended_key(extended_key(index_key(name.group), name.kind), name.space),
                      name.name);
}

ObjectDigest ObjectDigest::of(Json object) {
  ObjectDigest digest{.node = digest_of_node(object["spec"]["nodeName"].text())};
  object["metadata"]["labels"].each_member([&](std::string_view key, Json value) {
    digest.labels = extended_key(extended_key(digest.labels, key), value.scalar());
  });
  const Json status = object["status"];
  for (const std::string_view list : {"initContainerStatuses", "containerStatuses"}) {
    status[list].each_item([&](Json container) {
      digest.restarts = std::max(digest.restarts, read_count(container["restartCount"]));
    });
  }
  return digest;
}

std::uint16_t ObjectDigest::digest_of_node(std::string_view name) {
  return static_cast<std::uint16_t>(journal::hash(name));
}

void ScopeSummary::merge(const ScopeSummary& other) {
  forms |= other.forms;
  sources |= other.sources;
  first_unseen_creation = std::min(first_unseen_creation, other.first_unseen_creation);
}

std::size_t IndexEncoder::position_of_scope(const Name& name) {
  key_.clear();
  for (const std::string* part : {&name.group, &name.kind, &name.space}) put_bytes(key_, *part);
  const auto [entry, is_new] = scope_positions_.try_emplace(key_, scopes_.size());
  if (is_new) scopes_.push_back({.name = key_});
  return entry->second;
}

IndexEncoder::Object& IndexEncoder::object_of(const Name& name, std::size_t scope) {
  std::vector<Object>& objects = scopes_[scope].objects;
  key_.clear();
  put_varint(key_, scope);
  const auto [entry, is_new] = object_positions_.try_emplace(key_ += name.name, objects.size());
  if (is_new)
    objects.push_back({.name = name.name, .keys = {index_key(name)}, .last_time = base_time_});
  return objects[entry->second];
}

void IndexEncoder::add_writers(const Observation& observation, Json body, Object& object) {
  const auto add_writer = [&](std::string_view writer) {
    const auto [entry, is_new] =
        writer_positions_.try_emplace(key_ = writer, writer_positions_.size());
    if (is_new) put_bytes(writers_, writer);
    if (std::ranges::count(object.writers, entry->second) == 0)
      object.writers.push_back(entry->second);
  };
  const bool is_partial_write = observation.form == Form::unseen ||
                                observation.form == Form::metadata ||
                                observation.form == Form::deleting;
  if (!observation.user.empty() || is_partial_write) add_writer(observation.user);
  if (!body && !observation.json.empty()) add_writer("");
  body["metadata"]["managedFields"].each_item(
      [&](Json entry) { add_writer(entry["manager"].text()); });
}

void IndexEncoder::add(Sequence sequence, const Observation& observation, Json body) {
  const Form form = observation.form;
  const Stamp stamp = observation.stamp;
  if (size_++ == 0) base_time_ = stamp.time;
  last_ = sequence;
  if (observation.source == CaptureType::audit || observation.source == CaptureType::watch)
    end_of_streams_ = std::max(end_of_streams_, stamp.known());
  if (!observation.child.kind.empty())
    scopes_[position_of_scope(observation.child)].summary.sources |= bit_of(CaptureType::audit);

  const std::size_t scope = position_of_scope(observation.name);
  const bool shows_kind =
      form == Form::object || (form == Form::pruned && !observation.name.kind.empty());
  scopes_[scope].summary.merge(
      {.forms = bit_of(form),
       .sources = shows_kind ? bit_of(observation.source) : 0,
       .first_unseen_creation =
           form == Form::unseen && observation.is_creation ? sequence : Sequence::last});

  Object& object = object_of(observation.name, scope);
  add_writers(observation, body, object);
  if (form == Form::object)
    object.digest = body ? std::optional(ObjectDigest::of(body)) : std::nullopt;
  if (form == Form::event) {
    const IndexKey involved = key_of_involved_object(body);
    if (std::count(object.keys.begin() + 1, object.keys.end(), involved) == 0)
      object.keys.push_back(involved);
  }
  put_varint(object.entries, sequence - first_);
  put_varint(object.entries, static_cast<unsigned>(staleness_after(observation)) |
                                 static_cast<unsigned>(stamp.timing) << 2U |
                                 static_cast<unsigned>(observation.source) << 4U |
                                 static_cast<unsigned>(form) << 7U);
  put_signed(object.entries,
             static_cast<std::int64_t>(bits_of(stamp.time) -
                                       bits_of(std::exchange(object.last_time, stamp.time))));
}

std::string IndexEncoder::encode(const Object& object) {
  std::string bytes;
  put_bytes(bytes, object.name);
  put_varint(bytes, object.digest ? 0 : 1);
  if (object.digest) {
    put_key(bytes, object.digest->labels);
    put_varint(bytes, object.digest->node);
    put_signed(bytes, object.digest->restarts);
  }
  std::string writers;
  for (const std::size_t writer : object.writers) put_varint(writers, writer);
  put_bytes(bytes, writers);
  return bytes += object.entries;
}

journal::AttachmentIndex IndexEncoder::take() {
  journal::AttachmentIndex index{.first = first_, .last = last_};
  put_signed(index.bytes, base_time_.time_since_epoch().count());
  put_varint(index.bytes, end_of_streams_ ? 0 : 1);
  if (end_of_streams_) put_signed(index.bytes, end_of_streams_->time_since_epoch().count());
  put_bytes(index.bytes, writers_);
  for (const Scope& scope : scopes_) {
    std::string objects;
    for (const Object& object : scope.objects) {
      put_varint(objects, object.keys.size() - 1);
      for (const IndexKey key : object.keys) put_key(objects, key);
      put_bytes(objects, encode(object));
    }
    const auto& [forms, sources, creation] = scope.summary;
    put_bytes(index.bytes, scope.name);
    put_varint(index.bytes, forms);
    put_varint(index.bytes, sources);
    put_varint(index.bytes, creation == Sequence::last ? 0 : number(creation));
    put_varint(index.bytes, scope.objects.size());
    put_bytes(index.bytes, objects);
  }
  *this = IndexEncoder(last_ + 1);
  return index;
}

IndexedObject::IndexedObject(std::string_view bytes, const IndexHeader& header) : header_(&header) {
  ByteReader reader(bytes);
  name_ = reader.bytes();
  if (reader.varint_up_to(1) == 0) {
    digest_ = {.labels = IndexedScope::key_at(reader.take(sizeof(IndexKey)), 0),
               .node = static_cast<std::uint16_t>(reader.varint()),
               .restarts = reader.signed_varint()};
  }
  writers_ = reader.bytes();
  entries_ = reader.rest();
}

void IndexedObject::append_writers(std::vector<std::string_view>& writers) const {
  for (ByteReader reader(writers_); !reader.rest().empty();) {
    const std::uint64_t position = reader.varint();
    if (position >= header_->writers.size()) ByteReader::fail("a writer is out of range");
    writers.push_back(header_->writers[position]);
  }
}

void IndexedObject::append_entries(std::vector<IndexEntry>& entries) const {
  Time time = header_->time;
  for (ByteReader reader(entries_); !reader.rest().empty();) {
    const Sequence sequence = header_->first + reader.wide_varint();
    const std::uint64_t flags = reader.wide_varint();
    time = time_after(time, reader.signed_varint());
    const auto staleness = static_cast<Staleness>(flags & 3U);
    const bool was_stale = !entries.empty() && entries.back().is_stale;
    entries.push_back({.sequence = sequence,
                       .stamp = {time, named_value<Timing>(flags >> 2U & 3U)},
                       .form = named_value<Form>(flags >> 7U),
                       .source = named_value<CaptureType>(flags >> 4U & 7U),
                       .is_stale = staleness == Staleness::unchanged
                                       ? was_stale
                                       : staleness == Staleness::stale});
  }
}

Name IndexedScope::name() const {
  ByteReader reader(encoded_name);
  return {.group = std::string(reader.bytes()),
          .kind = std::string(reader.bytes()),
          .space = std::string(reader.bytes())};
}

IndexKey IndexedScope::key_at(std::string_view keys, std::size_t position) {
  const char* const bytes = &keys[position * sizeof(IndexKey)];
  std::uint64_t key = 0;
#pragma GCC unroll 8
  for (unsigned byte = 0; byte < sizeof key; ++byte)
    key |= std::uint64_t{static_cast<unsigned char>(bytes[byte])} << (8 * byte);
  return IndexKey{key};
}

DecodedIndex::DecodedIndex(const journal::AttachmentIndex& index) {
  ByteReader reader(index.bytes);
  header = {.first = index.first, .time = time_after({}, reader.signed_varint())};
  if (reader.varint_up_to(1) == 0) header.end_of_streams = time_after({}, reader.signed_varint());
  for (ByteReader writers(reader.bytes()); !writers.rest().empty();)
    header.writers.push_back(writers.bytes());
  while (!reader.rest().empty()) {
    IndexedScope& scope = scopes.emplace_back();
    scope.encoded_name = reader.bytes();
    scope.summary.forms = reader.varint();
    scope.summary.sources = reader.varint();
    if (const Sequence creation{reader.varint()}; creation != Sequence::none)
      scope.summary.first_unseen_creation = creation;
    scope.size = reader.size();
    scope.objects = reader.bytes();
  }
}

}  // namespace recount::capture
