#include "engine/capture/dumps/source_parts.hpp"

#include <ranges>
#include <utility>

#include "engine/capture/kube/bundle.hpp"
#include "engine/capture/kube/resource_version.hpp"

namespace recount::capture {

SourcePart& SourceParts::part_at(std::uint32_t number) {
  if (number >= parts_.size()) parts_.resize(number + 1);
  return parts_[number];
}

void SourceParts::add(const SortKey& key, const Observation& observation, Json body,
                      bool is_stored) {
  SourcePart& part = part_at(key.file);
  DumpList& list = part.list;
  if (list.file.empty()) {
    list.file = observation.file;
    list.line = observation.line;
    list.number = is_stored ? ListId::none : observation.list;
  }
  if (observation.source != CaptureType::dump) {
    // The owners rarely change, so they are read only when an object is first seen.
    if (!list.related.insert(key.object).second) return;
    for (const ObjectId owner : owners_of(observation.name, body)) list.related.insert(owner);
    return;
  }
  if (part.type == SourcePart::Type::stream)
    part.type = list.number == ListId::none ? SourcePart::Type::objects : SourcePart::Type::list;
  part.is_stored = is_stored;
  part.is_journaled |= key.is_journaled;
  if (body && !key.is_manifest) list.add(key, observation, body);
}

void SourceParts::end_list(std::uint32_t part, const ListEnd& end) {
  SourcePart& ended = part_at(part);
  if (ended.list.objects.size() > 1) ended.type = SourcePart::Type::list;
  ended.list.is_whole = end.is_whole;
  ended.list.version = version_number(end.version).value_or(0);
}

void SourceParts::add_stored_list(std::uint32_t part, DumpList list, bool is_journaled) {
  SourcePart& stored = part_at(part);
  if (stored.is_journaled && !is_journaled) return;
  stored.is_stored = true;
  stored.is_journaled = is_journaled;
  stored_lists_.insert_or_assign(part, std::move(list));
}

void SourceParts::drop(std::uint32_t part) {
  if (part_at(part).is_journaled) return;
  part_at(part) = {};
  stored_lists_.erase(part);
}

std::vector<SourcePart> SourceParts::finish(Time latest) {
  for (std::uint32_t number = 0; SourcePart & part : parts_) {
    if (auto stored = stored_lists_.extract(number++)) {
      part.list = std::move(stored.mapped());
      part.type = SourcePart::Type::list;
    } else {
      part.list.finish(latest);
      if (part.list.repeats_an_object()) part.type = SourcePart::Type::stream;
      if (part.list.objects.empty() && part.type == SourcePart::Type::list)
        part.type = SourcePart::Type::objects;
    }
    if (part.bundle_time > latest) part.bundle_time.reset();
    if (part.type != SourcePart::Type::stream) part.bundle = bundle_root(part.list.file);
  }
  add_folder_lists(latest);
  return std::move(parts_);
}

void SourceParts::add_folder_lists(Time latest) {
  std::map<std::string, SourcePart> folders;
  for (const SourcePart& part : parts_) {
    if (part.type != SourcePart::Type::objects || part.is_stored) continue;
    const std::optional<std::string> path = folder_of_whole_kind(part.list.file);
    if (!path) continue;
    SourcePart& folder = folders[*path];
    folder.type = SourcePart::Type::list;
    folder.bundle = part.bundle;
    folder.bundle_time = part.bundle_time;
    folder.list.file = *path;
    folder.list.is_whole = true;
    folder.list.merge(part.list);
  }
  for (SourcePart& folder : folders | std::views::values) {
    folder.list.finish(latest);
    if (folder.list.objects.size() > 1) parts_.push_back(std::move(folder));
  }
}

}  // namespace recount::capture
