#pragma once

// Finds the composition of a captured composite, and reads what it says about readiness.

#include <string>
#include <vector>

#include "engine/incident/query/cluster_view.hpp"

namespace recount::crossplane {

// A field that Crossplane manages. A v2 composite has it under `spec.crossplane`, and an older one
// directly under `spec`.
[[nodiscard]] capture::Json crossplane_field(capture::Json composite, std::string_view name);

// The composite's CompositionRevision or, if it follows the latest revision, its Composition. It
// has no templates and is not exact if the capture has neither.
class Composition {
 public:
  explicit Composition(const incident::ResourceView& composite);

  [[nodiscard]] const incident::RawObject& source() const { return source_; }
  // Whether all that decides readiness is known. Any other function of a pipeline may overrule the
  // readiness checks.
  [[nodiscard]] bool is_exact() const { return source_ && !has_other_function_; }
  // Whether a resource that fails its checks may still be found ready, as function-auto-ready does.
  [[nodiscard]] bool may_detect_readiness() const { return has_auto_ready_ || !is_exact(); }
  [[nodiscard]] std::size_t template_count() const { return templates_.size(); }
  // The template of the composed resource, or no value. `role` is the resource's name in the
  // composition, and may be empty.
  [[nodiscard]] capture::Json template_of(const Name& resource, const std::string& role) const;
  // The names of the Functions in the pipeline.
  [[nodiscard]] const std::vector<std::string>& functions() const { return functions_; }

 private:
  void add_step(capture::Json step);

  incident::RawObject composite_;
  incident::RawObject source_;
  std::vector<capture::Json> templates_;
  std::vector<std::string> functions_;
  bool has_auto_ready_ = false;
  bool has_other_function_ = false;
};

}  // namespace recount::crossplane
