#pragma once

// Judges the resources of a captured composite as its composition does. A composed resource may be
// of any kind, and a check may read any field, so this works on the stored objects when a question
// is asked.

#include <optional>
#include <string>
#include <vector>

#include "engine/kinds/crossplane/adapter/composition.hpp"
#include "engine/kinds/crossplane/adapter/readiness_checks.hpp"

namespace recount::crossplane {

// One resource that a composite is composed of, judged by what that resource reports.
struct ComposedResource {
  // What decided whether the resource is ready.
  enum class Basis : std::uint8_t {
    absence,          // the capture lacks the resource
    ready_condition,  // its Ready condition, or that it has none
    custom_checks,
    health,  // its health, because it is of a kind that has no Ready condition
  };

  Name name;
  std::optional<incident::ResourceView> resource;
  std::string role;  // its name in the composition, if it has one
  Basis basis{};
  CheckResult result;
  bool is_certain = false;            // the captured composition leaves no other result
  bool is_listed_as_unready = false;  // the composite's reported Ready message names it

  [[nodiscard]] const std::string& label() const { return role.empty() ? name.name : role; }
  // The facts, as a sentence.
  [[nodiscard]] std::string describe() const;
};

[[nodiscard]] ComposedResource judge_composed(const incident::ResourceView& composite,
                                              const Composition& composition,
                                              const incident::ResourceView& child);

// The resources that the composite references. If it has no list of references, these are the
// children that have a name in a composition.
[[nodiscard]] std::vector<ComposedResource> composed_resources_of(
    const incident::ResourceView& composite, const Composition& composition);

}  // namespace recount::crossplane
