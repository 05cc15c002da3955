#include "engine/incident/query/object_archive.hpp"

#include <algorithm>
#include <ranges>

#include <recount/detail/codec.hpp>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/syntax/json_document.hpp"

namespace recount::incident {

using capture::Form;
using capture::Json;
using capture::Observation;

struct RawObject::Parsed {
  explicit Parsed(Observation given) : observation(std::move(given)), document(observation.json) {}

  Observation observation;
  capture::JsonDocument document;
};

RawObject::RawObject(Observation observation)
    : parsed_(std::make_shared<const Parsed>(std::move(observation))),
      object_(parsed_->document.root()) {}

const Observation& RawObject::operator*() const {
  static const Observation none;
  return parsed_ ? parsed_->observation : none;
}

void RawObject::cite(std::vector<Citation>& citations, std::string about) const {
  Citation citation{(*this)->file, (*this)->line, std::move(about)};
  if (*this && std::ranges::count(citations, citation) == 0)
    citations.push_back(std::move(citation));
}

ObjectArchive::ObjectArchive(const journal::Journal& journal, Sequence through)
    : index_(read_indexes(journal, through)), attachments_(journal) {}

std::vector<journal::AttachmentIndex> ObjectArchive::read_indexes(const journal::Journal& journal,
                                                                  Sequence through) {
  std::vector<journal::AttachmentIndex> indexes;
  capture::IndexEncoder encoder(Sequence::none);
  capture::JsonParser parser;
  const auto end_run = [&] {
    if (!encoder.is_empty()) indexes.push_back(encoder.take());
  };
  read_indexes_or_attachments(
      journal, Sequence::none, through,
      [&](journal::AttachmentIndex index) {
        end_run();
        indexes.push_back(std::move(index));
      },
      [&](Sequence sequence, std::string_view bytes) {
        if (encoder.is_full() && sequence != copies_.back().sequence) end_run();
        const auto observation = decode<Observation>(bytes);
        encoder.add(sequence, observation,
                    observation.form == Form::event ? parser.parse(observation.json) : Json());
        copies_.push_back({sequence, observation.form, file_.append(bytes)});
      });
  end_run();
  return indexes;
}

std::vector<Name> ObjectArchive::scopes(std::initializer_list<Form> forms) const {
  std::uint64_t wanted = forms.size() == 0 ? ~std::uint64_t{0} : 0;
  for (const Form form : forms) wanted |= capture::bit_of(form);
  std::vector<Name> found;
  for (const auto& [name, scope] : index_.scopes()) {
    if ((scope.summary.forms & wanted) != 0) found.push_back(name);
  }
  return found;
}

std::vector<Name> ObjectArchive::scopes_of_kind(const std::string& group, const std::string& kind,
                                                std::size_t limit) const {
  std::vector<Name> found;
  for (auto next = index_.scopes().lower_bound({.group = group, .kind = kind});
       next != index_.scopes().end() && found.size() < limit; ++next) {
    if (next->first.group != group || next->first.kind != kind) break;
    if (next->second.summary.forms != 0) found.push_back(next->first);
  }
  return found;
}

std::vector<std::string> ObjectArchive::groups() const {
  std::vector<std::string> found;
  const auto& scopes = index_.scopes();
  for (auto next = scopes.begin(); next != scopes.end();
       next = scopes.lower_bound({.group = next->first.group + '\0'}))
    found.push_back(next->first.group);
  return found;
}

bool ObjectArchive::has_only_events(const Name& scope) const {
  return index_.scopes().at(scope).summary.forms == capture::bit_of(Form::event);
}

std::span<const ObjectArchive::Entry> ObjectArchive::observations_of(const Name& name,
                                                                     Sequence through) const {
  const std::vector<Entry>& entries = index_.history_of(name).entries;
  return {entries.begin(), std::ranges::upper_bound(entries, through, {}, &Entry::sequence)};
}

Observation ObjectArchive::read(const Entry& entry) const {
  for (const Copy& copy : std::ranges::equal_range(copies_, entry.sequence, {}, &Copy::sequence)) {
    if (copy.form == entry.form) return decode<Observation>(file_.read(copy.extent));
  }
  return decode<Observation>(attachments_.read(entry.sequence));
}

RawObject ObjectArchive::open(const Entry& entry) const {
  auto& [sequence, object] = recently_opened_.at(number(entry.sequence) % recently_opened_.size());
  if (!object || sequence != entry.sequence || object->form != entry.form) {
    object = RawObject(read(entry));
    sequence = entry.sequence;
  }
  return object;
}

const ObjectArchive::Entry* ObjectArchive::find_whole_version(const Name& name, Sequence through,
                                                              std::size_t versions_back) const {
  for (const Entry& entry : observations_of(name, through) | std::views::reverse) {
    if (entry.form == Form::removal) break;
    if ((entry.form == Form::object || entry.form == Form::event) && versions_back-- == 0)
      return &entry;
  }
  return nullptr;
}

RawObject ObjectArchive::whole_version(const Name& name, Sequence through,
                                       std::size_t versions_back) const {
  const Entry* entry = find_whole_version(name, through, versions_back);
  return entry != nullptr ? open(*entry) : RawObject();
}

std::optional<capture::ObjectDigest> ObjectArchive::digest_of(const Name& name,
                                                              Sequence through) const {
  const auto& [entries, digest] = index_.history_of(name);
  return digest && entries.back().sequence <= through ? digest : std::nullopt;
}

std::vector<ObjectArchive::Event> ObjectArchive::events_of(const Name& name, const std::string& uid,
                                                           Sequence through) const {
  std::vector<Event> events;
  for (const capture::IndexKey key : {capture::index_key(uid), capture::index_key(name)}) {
    for (const Name& event : index_.events_about(key)) {
      const Entry* last = find_whole_version(event, through, 0);
      if (last == nullptr) continue;
      const RawObject version = open(*last);
      events.push_back({.entry = *last,
                        .last_time = capture::event_last_time(version.object()),
                        .is_warning = version["type"].text() == "Warning"});
    }
  }
  std::ranges::stable_sort(events, {}, &Event::last_time);
  return events;
}

bool ObjectArchive::has_unseen_creation(const Name& scope, Sequence through) const {
  const auto found = index_.scopes().find(scope);
  if (found == index_.scopes().end()) return false;
  const Sequence first = found->second.summary.first_unseen_creation;
  return first != Sequence::last && first <= through;
}

void ObjectArchive::add_listings(const Name& scope, capture::Inventory& inventory) const {
  for (const Name& name : names_in(scope)) {
    for (const Entry& entry : observations_of(name, Sequence::last)) {
      if (entry.form != Form::listed) continue;
      const RawObject listing = open(entry);
      inventory.add(*listing, listing.object());
    }
  }
}

const capture::Inventory& ObjectArchive::inventory() const {
  if (inventory_) return *inventory_;
  capture::Inventory inventory;
  for (const auto& [name, scope] : index_.scopes()) {
    if ((scope.summary.forms & capture::bit_of(Form::listed)) != 0) add_listings(name, inventory);
    for (std::size_t position = 0; position < names(capture::CaptureType{}).size(); ++position) {
      const auto source = static_cast<capture::CaptureType>(position);
      if ((scope.summary.sources & capture::bit_of(source)) != 0)
        inventory.add({.form = Form::object, .source = source, .name = name}, {});
    }
  }
  return inventory_.emplace(std::move(inventory));
}

}  // namespace recount::incident
