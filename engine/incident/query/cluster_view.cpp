#include "engine/incident/query/cluster_view.hpp"

#include <algorithm>
#include <ranges>

#include "engine/incident/health/stored_health.hpp"
#include "engine/incident/query/audit_request.hpp"
#include "engine/incident/query/label_index.hpp"
#include "engine/incident/query/resources_by_scope.hpp"

namespace recount::incident {

Status ResourceView::derived() const {
  return has_observed_health() ? with_health(state_.derived(), observed_health())
                               : state_.derived();
}

bool ResourceView::has_observed_health() const { return incident::has_observed_health(state_); }

ObservedHealth ResourceView::observed_health() const {
  if (!has_observed_health()) {
    const Status status = state_.derived();
    return {.health = status.health, .reason = status.reason, .message = status.message};
  }
  auto& [version, health] = cluster_->health_[incarnation()];
  if (std::exchange(version, state_.version()) != state_.version()) {
    const RawObject raw = raw_object();
    health =
        with_deletion(health_of_version(cluster_->kinds(), *raw, raw.object()), state_.derived());
  }
  return health;
}

const Status& ResourceView::reported() const {
  static const Status none;
  return state_.reported() != nullptr ? *state_.reported() : none;
}

bool ResourceView::may_be_stale() const {
  const auto observations = cluster_->archive().observations_of(name(), cluster_->last_record());
  return !observations.empty() && observations.back().is_stale;
}

std::vector<RawObject> ResourceView::writes_by_clients(Time from, Time until) const {
  const ObjectArchive& archive = cluster_->archive();
  std::vector<RawObject> writes;
  for (const auto& entry : archive.observations_of(name(), cluster_->last_record())) {
    if (entry.source != capture::CaptureType::audit || entry.stamp.time < from ||
        entry.stamp.time > until ||
        (entry.form != capture::Form::unseen && entry.form != capture::Form::object))
      continue;
    RawObject write = archive.open(entry);
    if (is_write_by_client(*write) && write->subresource.empty() && !write->is_creation &&
        !write->user.empty())
      writes.push_back(std::move(write));
  }
  return writes;
}

RawObject ResourceView::observed_since_version(capture::Form form) const {
  const ObjectArchive& archive = cluster_->archive();
  const ObjectArchive::Entry* first = nullptr;
  for (const auto& entry :
       archive.observations_of(name(), cluster_->last_record()) | std::views::reverse) {
    if (entry.form == capture::Form::object) break;
    if (entry.form == form) first = &entry;
  }
  return first != nullptr ? archive.open(*first) : RawObject();
}

RawObject ResourceView::raw_object(std::size_t versions_back) const {
  RawObject raw = cluster_->archive().whole_version(name(), cluster_->last_record(), versions_back);
  return versions_back == 0 || raw->uid == uid() ? raw : RawObject();
}

std::vector<ObjectArchive::Event> ResourceView::warnings() const {
  std::vector<ObjectArchive::Event> events =
      cluster_->archive().events_of(name(), uid(), cluster_->last_record());
  std::erase_if(events, [](const ObjectArchive::Event& event) { return !event.is_warning; });
  return events;
}

capture::ObjectDigest ResourceView::digest() const {
  const auto indexed = cluster_->archive().digest_of(name(), cluster_->last_record());
  return indexed ? *indexed : capture::ObjectDigest::of(raw_object().object());
}

std::vector<ResourceView> ResourceView::parents() const {
  std::vector<ResourceView> parents;
  for (const core::ResourceState& parent : state_.parents())
    parents.emplace_back(*cluster_, parent);
  return parents;
}

std::vector<ResourceView> ResourceView::children() const {
  std::vector<ResourceView> children;
  for (const core::ResourceState& child : state_.children())
    children.emplace_back(*cluster_, child);
  return children;
}

// What is worked out once for a position of the reader.
struct ClusterView::Lists {
  explicit Lists(const core::HistoryReader& reader) : position(reader.position()), scopes(reader) {}

  Sequence position;
  ResourcesByScope scopes;
  LabelIndex labels;
  std::optional<std::multimap<std::uint16_t, ResourceView>> pods_by_node_digest;
};

ClusterView::ClusterView(const core::HistoryReader& reader, const ObjectArchive& archive,
                         KindCatalog kinds)
    : reader_(&reader), archive_(&archive), kinds_(std::move(kinds)) {}

ClusterView::~ClusterView() = default;

ClusterView::Lists& ClusterView::lists() const {
  if (!lists_ || lists_->position != last_record()) lists_ = std::make_unique<Lists>(*reader_);
  return *lists_;
}

std::optional<ResourceView> ClusterView::find(const Name& name) const {
  const auto resource = reader_->find(name);
  return resource ? std::optional(ResourceView(*this, *resource)) : std::nullopt;
}

std::vector<ResourceView> ClusterView::list(std::string_view kind,
                                            const std::optional<std::string>& space) const {
  std::vector<ResourceView> found;
  const Name wanted = make_name(kind, "", "");
  for (const core::ResourceState& resource :
       lists().scopes.of_kind(wanted.group, wanted.kind, space)) {
    if (archive_->contains(resource.name())) found.emplace_back(*this, resource);
  }
  return found;
}

std::vector<ResourceView> ClusterView::list(const Selection& selection) const {
  std::vector<ResourceView> found;
  for (const core::ResourceState& resource : lists().scopes.selected(selection))
    found.emplace_back(*this, resource);
  return found;
}

std::vector<ResourceView> ClusterView::pods_on(const std::string& node) const {
  auto& pods = lists().pods_by_node_digest;
  if (!pods) {
    pods.emplace();
    for (const ResourceView& pod : list("/Pod")) pods->emplace(pod.digest().node, pod);
  }
  std::vector<ResourceView> found;
  const auto [first, end] = pods->equal_range(capture::ObjectDigest::digest_of_node(node));
  for (auto next = first; next != end; ++next) {
    if (next->second.raw_object()["spec"]["nodeName"].text() == node) found.push_back(next->second);
  }
  return found;
}

std::vector<ResourceView> ClusterView::select(std::string_view kind, const std::string& space,
                                              const LabelSelector& selector) const {
  return lists().labels.select(*this, kind, space, selector);
}

bool ClusterView::has_no_gap(const Name& name) const {
  return !reader_->latest_gap(name.group, name.kind);
}

}  // namespace recount::incident
