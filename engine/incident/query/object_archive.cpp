#include "engine/incident/query/object_archive.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>

#include "engine/capture/kube/newest_time.hpp"
#include "engine/capture/kube/object.hpp"

namespace recount::incident {

using capture::first_present;
using capture::Form;
using capture::Json;
using capture::Observation;

RawObject::RawObject(Observation observation)
    : observation_(std::move(observation)),
      parser_(std::make_shared<capture::JsonParser>()),
      object_(parser_->parse(observation_.json)) {}

void RawObject::cite(std::vector<Citation>& citations, std::string about) const {
  Citation citation{observation_.file, observation_.line, std::move(about)};
  if (*this && std::ranges::count(citations, citation) == 0)
    citations.push_back(std::move(citation));
}

ObjectArchive::ObjectArchive(const journal::Journal& journal, Sequence through) {
  capture::JsonParser parser;
  journal.read_attachments(Sequence::none, [&](Sequence sequence, std::string_view bytes) {
    if (sequence > through) return false;
    const auto seen = decode<Observation>(bytes);
    starts_.push_back(sequence);
    by_name_[seen.name].push_back(
        {sequence, seen.stamp, seen.form, seen.source, stored_.append(bytes)});
    if (seen.source == capture::Source::audit || seen.source == capture::Source::watch)
      end_of_streams_ = std::max(end_of_streams_, seen.stamp.known());
    inventory_.add(seen, seen.form == Form::listed ? parser.parse(seen.json) : Json());
    if (seen.form == Form::event) {
      const auto [subject, uid] = subject_of_event(parser.parse(seen.json));
      // A kubelet gives its Node's name in place of the uid.
      const bool has_uid = !uid.empty() && uid != subject.name;
      (has_uid ? events_by_uid_[uid] : events_by_name_[subject]).insert(seen.name);
    }
    return true;
  });
}

std::span<const ObjectArchive::Entry> ObjectArchive::observations_of(const Name& name,
                                                                     Sequence through) const {
  const auto found = by_name_.find(name);
  if (found == by_name_.end()) return {};
  return {found->second.begin(),
          std::ranges::upper_bound(found->second, through, {}, &Entry::sequence)};
}

RawObject ObjectArchive::open(const Entry& entry) const {
  return RawObject(decode<Observation>(stored_.read(entry.stored)));
}

RawObject ObjectArchive::version(const Name& name, Sequence through, std::size_t back) const {
  for (const Entry& entry : observations_of(name, through) | std::views::reverse) {
    if (entry.form == Form::removal) break;
    if ((entry.form == Form::object || entry.form == Form::event) && back-- == 0)
      return open(entry);
  }
  return {};
}

std::vector<RawObject> ObjectArchive::events_of(const Name& name, const std::string& uid,
                                                Sequence through) const {
  std::vector<RawObject> events;
  const auto add = [&](const auto& index, const auto& key) {
    if (!index.contains(key)) return;
    for (const Name& event : index.at(key)) {
      if (RawObject last = version(event, through)) events.push_back(std::move(last));
    }
  };
  add(events_by_uid_, uid);
  add(events_by_name_, name);
  std::ranges::stable_sort(
      events, {}, [](const RawObject& event) { return capture::event_last_time(event.object()); });
  return events;
}

bool ObjectArchive::starts_observation(Sequence sequence) const {
  return std::ranges::binary_search(starts_, sequence);
}

std::pair<Name, std::string> subject_of_event(Json event) {
  const Json subject = first_present({event["involvedObject"], event["regarding"]});
  return {{.group = capture::group_of(subject["apiVersion"].text()),
           .kind = subject["kind"].scalar(),
           .space = subject["namespace"].scalar(),
           .name = subject["name"].scalar()},
          subject["uid"].scalar()};
}

std::string words_of_event(Json event) {
  const std::int64_t count = capture::read_count(
      first_present({event["count"], event["series"]["count"], event["deprecatedCount"]}));
  return fmt::format("{} {}{}: {}", event["type"].text(), event["reason"].text(),
                     count > 1 ? fmt::format(" ({} times)", count) : "",
                     first_present({event["message"], event["note"]}).text());
}

}  // namespace recount::incident
