#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include <recount/kind.hpp>
#include <recount/status.hpp>

#include "engine/incident/query/object_archive.hpp"

namespace recount::core {
class World;
struct Resource;
}  // namespace recount::core

namespace recount::incident {

class Scene;

// One resource, as a family sees it when it explains or audits.
class Subject {
 public:
  Subject(const Scene& scene, const core::Resource& resource)
      : scene_(&scene), resource_(&resource) {}

  [[nodiscard]] const Scene& scene() const { return *scene_; }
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
  [[nodiscard]] bool is_in_doubt() const;
  // Whether that is because a later dump of its kind lacks it.
  [[nodiscard]] bool is_probably_gone() const;
  // Its last whole version, or the one that many before it.
  [[nodiscard]] Exhibit exhibit(std::size_t back = 0) const;
  // Its core Events of the type Warning, oldest first.
  [[nodiscard]] std::vector<Exhibit> warnings() const;

  [[nodiscard]] std::vector<Subject> parents() const;
  [[nodiscard]] std::vector<Subject> children() const;

 private:
  [[nodiscard]] const void* any_data() const;

  const Scene* scene_;
  const core::Resource* resource_;
};

// All resources at one moment, with the evidence for them. It follows the world that it is given.
class Scene {
 public:
  Scene(const core::World& world, const Evidence& evidence)
      : world_(&world), evidence_(&evidence) {}

  [[nodiscard]] const core::World& world() const { return *world_; }
  [[nodiscard]] const Evidence& evidence() const { return *evidence_; }
  [[nodiscard]] Sequence through() const;

  [[nodiscard]] std::optional<Subject> find(const Name& name) const;
  // Of that "group/Kind", and in that namespace if one is given.
  [[nodiscard]] std::vector<Subject> all(std::string_view kind,
                                         const std::optional<std::string>& space = {}) const;
  // Whether no watch of that one's kind has lost its place so far.
  [[nodiscard]] bool has_no_gap(const Name& name) const;

  Stamp now;

 private:
  const core::World* world_;
  const Evidence* evidence_;
};

// The resources that a family's rule is for: those with that machine, or else of that "group/Kind".
struct Remit {
  const Definition* machine = nullptr;
  std::string_view kind;

  [[nodiscard]] bool covers(const Subject& subject) const {
    return machine != nullptr ? subject.machine() == machine : is_of_kind(subject.name(), kind);
  }
};

// "2h3m", "45s" or "300ms".
[[nodiscard]] std::string rounded(Duration duration);

}  // namespace recount::incident
