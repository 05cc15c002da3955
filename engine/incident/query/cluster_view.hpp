#pragma once

// The read-only view of a cluster that a family's diagnosers and auditors work with. It joins each
// resource's state to the captured objects that the state came from.

#include <map>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>
#include <recount/status.hpp>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/query/label_selector.hpp"
#include "engine/incident/query/object_archive.hpp"
#include "engine/incident/specs/kind_catalog.hpp"
#include "engine/incident/specs/observed_health.hpp"

namespace recount::incident {

class ClusterView;
class Selection;

// One resource in a ClusterView. It is cheap to copy, and is valid until the view's reader moves.
class ResourceView {
 public:
  ResourceView(const ClusterView& cluster, core::ResourceState state)
      : cluster_(&cluster), state_(state) {}

  [[nodiscard]] const ClusterView& cluster() const { return *cluster_; }
  // The same resource in another view of the same reader.
  [[nodiscard]] ResourceView in(const ClusterView& cluster) const { return {cluster, state_}; }
  [[nodiscard]] const Name& name() const { return state_.name(); }
  [[nodiscard]] const std::string& uid() const { return state_.uid(); }
  [[nodiscard]] Incarnation incarnation() const { return state_.incarnation(); }
  [[nodiscard]] Origin origin() const { return state_.origin(); }
  // Null if the rules lack the resource's machine.
  [[nodiscard]] const Definition* machine() const { return state_.machine(); }
  // The machine's data, or null unless the resource runs the machine of `Kind`.
  template <class Kind>
  [[nodiscard]] const typename Kind::Data* data() const {
    return machine() == &Kind::definition ? static_cast<const typename Kind::Data*>(state_.data())
                                          : nullptr;
  }

  // For a resource of the generic machine, the state and the health are those of `observed_health`.
  [[nodiscard]] Status derived() const;
  // Whether the resource's health comes from its captured object, and not from a machine.
  [[nodiscard]] bool has_observed_health() const;
  // For any other resource, this has only the health, reason and message of `derived`.
  [[nodiscard]] ObservedHealth observed_health() const;
  // The status that the controller reported, or an empty status if there is none.
  [[nodiscard]] const Status& reported() const;
  // Whether the capture may have lost track of the resource: a later dump lacks it without proving
  // that it is gone, it was changed in a way that the capture does not show, or the audit log
  // leaves out the writes to its status.
  [[nodiscard]] bool may_be_stale() const;
  // The audit log's writes between these times that may have changed the spec, apart from those of
  // Kubernetes' own controllers and those that only scale.
  [[nodiscard]] std::vector<RawObject> writes_by_clients(Time from, Time until) const;
  // The first observation of this form since the latest whole version. It is empty if there is
  // none.
  [[nodiscard]] RawObject observed_since_version(capture::Form form) const;
  // The latest whole version of the captured object, or the version `versions_back` before that
  // one. The result is empty if the capture has no such version.
  [[nodiscard]] RawObject raw_object(std::size_t versions_back = 0) const;
  // The Kubernetes Events of type Warning about this resource, oldest first.
  [[nodiscard]] std::vector<ObjectArchive::Event> warnings() const;
  // The digest of `raw_object()`. It usually comes from an index, without reading the object.
  [[nodiscard]] capture::ObjectDigest digest() const;

  [[nodiscard]] std::vector<ResourceView> parents() const;
  [[nodiscard]] std::vector<ResourceView> children() const;

 private:
  const ClusterView* cluster_;
  core::ResourceState state_;
};

// All the resources at a HistoryReader's position, together with their captured objects. The view
// follows the reader as it moves, but the first list after each move sorts all the resources. The
// reader and the archive must outlive the view.
class ClusterView {
 public:
  ClusterView(const core::HistoryReader& reader, const ObjectArchive& archive, KindCatalog kinds);
  ClusterView(const ClusterView&) = delete;
  ClusterView& operator=(const ClusterView&) = delete;
  ~ClusterView();

  [[nodiscard]] const KindCatalog& kinds() const { return kinds_; }
  [[nodiscard]] const ObjectArchive& archive() const { return *archive_; }
  [[nodiscard]] const core::HistoryReader& reader() const { return *reader_; }
  [[nodiscard]] Sequence last_record() const { return reader_->position(); }

  [[nodiscard]] std::optional<ResourceView> find(const Name& name) const;
  // The resources of a "group/Kind", limited to the namespace `space` if that is given.
  [[nodiscard]] std::vector<ResourceView> list(std::string_view kind,
                                               const std::optional<std::string>& space = {}) const;
  // The resources of a "group/Kind" in the namespace `space` that `selector` matches, in order of
  // name. An index answers, so this may be called for every Service of a large cluster.
  [[nodiscard]] std::vector<ResourceView> select(std::string_view kind, const std::string& space,
                                                 const LabelSelector& selector) const;
  // The resources that a selection includes, in order of name.
  [[nodiscard]] std::vector<ResourceView> list(const Selection& selection) const;
  // The Pods whose `spec.nodeName` is `node`, in order of name.
  [[nodiscard]] std::vector<ResourceView> pods_on(const std::string& node) const;
  // Whether the capture has had no gap so far in the kind of `name`.
  [[nodiscard]] bool has_no_gap(const Name& name) const;

  // The time that the question is about. The owner of the view sets it.
  Stamp now;

 private:
  friend class ResourceView;
  struct Lists;

  [[nodiscard]] Lists& lists() const;

  const core::HistoryReader* reader_;
  const ObjectArchive* archive_;
  KindCatalog kinds_;
  mutable std::unique_ptr<Lists> lists_;
  // Each resource's observed health, with the resource's last record when that was evaluated.
  mutable std::map<Incarnation, std::pair<Sequence, ObservedHealth>> health_;
};

// Selects the resources that a diagnoser or an auditor applies to: those that run `machine`, or, if
// `machine` is null, those whose "group/Kind" is `kind`.
struct KindMatcher {
  const Definition* machine = nullptr;
  std::string_view kind;

  [[nodiscard]] bool matches(const ResourceView& resource) const {
    return machine != nullptr ? resource.machine() == machine : is_of_kind(resource.name(), kind);
  }
};

}  // namespace recount::incident
