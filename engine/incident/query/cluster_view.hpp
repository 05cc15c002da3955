#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>
#include <recount/status.hpp>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/query/object_archive.hpp"

namespace recount::incident {

class ClusterView;

// One resource, as a family sees it when it explains or audits.
class ResourceView {
 public:
  ResourceView(const ClusterView& cluster, core::ResourceState state)
      : cluster_(&cluster), state_(state) {}

  [[nodiscard]] const ClusterView& cluster() const { return *cluster_; }
  [[nodiscard]] const Name& name() const { return state_.name(); }
  [[nodiscard]] const std::string& uid() const { return state_.uid(); }
  [[nodiscard]] Incarnation incarnation() const { return state_.incarnation(); }
  [[nodiscard]] Origin origin() const { return state_.origin(); }
  // Null if the rules lack it.
  [[nodiscard]] const Definition* machine() const { return state_.machine(); }
  // Null unless it has that kind's machine.
  template <class Kind>
  [[nodiscard]] const typename Kind::Data* data() const {
    return machine() == &Kind::definition ? static_cast<const typename Kind::Data*>(state_.data())
                                          : nullptr;
  }

  [[nodiscard]] Status derived() const { return state_.derived(); }
  // Empty if there is no report.
  [[nodiscard]] const Status& reported() const;
  // Whether the capture may have lost track of it.
  [[nodiscard]] bool may_be_stale() const;
  // Whether that is because a later dump of its kind lacks it.
  [[nodiscard]] bool is_probably_gone() const;
  // Its last whole version, or the one that many before it.
  [[nodiscard]] RawObject raw_object(std::size_t versions_back = 0) const;
  // Its core Events of the type Warning, oldest first.
  [[nodiscard]] std::vector<RawObject> warnings() const;

  [[nodiscard]] std::vector<ResourceView> parents() const;
  [[nodiscard]] std::vector<ResourceView> children() const;

 private:
  const ClusterView* cluster_;
  core::ResourceState state_;
};

// All resources at one moment, with the evidence for them. It follows the world that it is given.
class ClusterView {
 public:
  ClusterView(const core::HistoryReader& reader, const ObjectArchive& archive)
      : reader_(&reader), archive_(&archive) {}

  [[nodiscard]] const ObjectArchive& archive() const { return *archive_; }
  [[nodiscard]] Sequence last_record() const { return reader_->position(); }

  [[nodiscard]] std::optional<ResourceView> find(const Name& name) const;
  // Of that "group/Kind", and in that namespace if one is given.
  [[nodiscard]] std::vector<ResourceView> list(std::string_view kind,
                                               const std::optional<std::string>& space = {}) const;
  // Whether no watch of that one's kind has lost its place so far.
  [[nodiscard]] bool has_no_gap(const Name& name) const;

  Stamp now;

 private:
  const core::HistoryReader* reader_;
  const ObjectArchive* archive_;
};

// The resources that a family's rule is for: those with that machine, or else of that "group/Kind".
struct KindMatcher {
  const Definition* machine = nullptr;
  std::string_view kind;

  [[nodiscard]] bool matches(const ResourceView& resource) const {
    return machine != nullptr ? resource.machine() == machine : is_of_kind(resource.name(), kind);
  }
};

}  // namespace recount::incident
