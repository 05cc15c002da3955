#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>
#include <recount/status.hpp>

#include "engine/incident/query/object_archive.hpp"

namespace recount::core {
class StateStore;
struct Resource;
}  // namespace recount::core

namespace recount::incident {

class ClusterView;

// One resource, as a family sees it when it explains or audits.
class ResourceView {
 public:
  ResourceView(const ClusterView& cluster, const core::Resource& resource)
      : cluster_(&cluster), resource_(&resource) {}

  [[nodiscard]] const ClusterView& cluster() const { return *cluster_; }
  [[nodiscard]] const Name& name() const;
  [[nodiscard]] const std::string& uid() const;
  [[nodiscard]] Incarnation incarnation() const;
  [[nodiscard]] Origin origin() const;
  // Null if the rules lack it.
  [[nodiscard]] const Definition* machine() const;
  // Null unless it has that kind's machine.
  template <class Kind>
  [[nodiscard]] const typename Kind::Data* data() const {
    return machine() == &Kind::definition ? static_cast<const typename Kind::Data*>(any_data())
                                          : nullptr;
  }

  [[nodiscard]] Status derived() const;
  // Empty if there is no report.
  [[nodiscard]] const Status& reported() const;
  // Whether the capture may have lost track of it.
  [[nodiscard]] bool may_be_stale() const;
  // Whether that is because a later dump of its kind lacks it.
  [[nodiscard]] bool is_probably_gone() const;
  // Its last whole version, or the one that many before it.
  [[nodiscard]] RawObject raw_object(std::size_t back = 0) const;
  // Its core Events of the type Warning, oldest first.
  [[nodiscard]] std::vector<RawObject> warnings() const;

  [[nodiscard]] std::vector<ResourceView> parents() const;
  [[nodiscard]] std::vector<ResourceView> children() const;

 private:
  [[nodiscard]] const void* any_data() const;

  const ClusterView* cluster_;
  const core::Resource* resource_;
};

// All resources at one moment, with the evidence for them. It follows the world that it is given.
class ClusterView {
 public:
  ClusterView(const core::StateStore& state_store, const ObjectArchive& evidence)
      : state_store_(&state_store), evidence_(&evidence) {}

  [[nodiscard]] const core::StateStore& state_store() const { return *state_store_; }
  [[nodiscard]] const ObjectArchive& archive() const { return *evidence_; }
  [[nodiscard]] Sequence last_record() const;

  [[nodiscard]] std::optional<ResourceView> find(const Name& name) const;
  // Of that "group/Kind", and in that namespace if one is given.
  [[nodiscard]] std::vector<ResourceView> list(std::string_view kind,
                                               const std::optional<std::string>& space = {}) const;
  // Whether no watch of that one's kind has lost its place so far.
  [[nodiscard]] bool has_no_gap(const Name& name) const;

  Stamp now;

 private:
  const core::StateStore* state_store_;
  const ObjectArchive* evidence_;
};

// The resources that a family's rule is for: those with that machine, or else of that "group/Kind".
struct KindMatcher {
  const Definition* machine = nullptr;
  std::string_view kind;

  [[nodiscard]] bool matches(const ResourceView& subject) const {
    return machine != nullptr ? subject.machine() == machine : is_of_kind(subject.name(), kind);
  }
};

// "2h3m", "45s" or "300ms".
[[nodiscard]] std::string format_duration(Duration duration);

}  // namespace recount::incident
