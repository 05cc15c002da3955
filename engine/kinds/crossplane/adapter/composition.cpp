#include "engine/kinds/crossplane/adapter/composition.hpp"

#include <algorithm>
#include <ranges>

#include "engine/capture/kube/object.hpp"

namespace recount::crossplane {
namespace {

using capture::Json;
using incident::ClusterView;
using incident::RawObject;

// `audit` compares a composite as soon as it reads it, and the same dump may have the composition
// further on. A revision never changes, so any later version of it will do as well.
RawObject find_composition(const ClusterView& cluster, const std::string& kind, Json reference) {
  const Name name{"apiextensions.crossplane.io", kind, "", reference["name"].scalar()};
  const incident::ObjectArchive& archive = cluster.archive();
  if (RawObject current = archive.whole_version(name, cluster.last_record())) return current;
  for (const auto& entry : archive.observations_of(name, Sequence::last)) {
    if (entry.form == capture::Form::object && entry.sequence > cluster.last_record() &&
        (kind == "CompositionRevision" || entry.stamp.known() <= cluster.now.known()))
      return archive.open(entry);
  }
  return {};
}

}  // namespace

Json crossplane_field(Json composite, std::string_view name) {
  return capture::first_present({composite["spec"]["crossplane"][name], composite["spec"][name]});
}

Composition::Composition(const incident::ResourceView& composite)
    : composite_(composite.raw_object()) {
  const auto field = [this](std::string_view name) {
    return crossplane_field(composite_.object(), name);
  };
  source_ =
      find_composition(composite.cluster(), "CompositionRevision", field("compositionRevisionRef"));
  if (!source_ && field("compositionUpdatePolicy").text() != "Manual" &&
      !field("compositionRevisionSelector"))
    source_ = find_composition(composite.cluster(), "Composition", field("compositionRef"));
  const Json spec = source_["spec"];
  if (spec["mode"].text() != "Pipeline" && spec["resources"].is_array()) {
    templates_ = spec["resources"].items();
    return;
  }
  has_other_function_ = spec["pipeline"].items().empty();
  for (const Json step : spec["pipeline"].items()) add_step(step);
}

// A cluster chooses the names of its Functions, so the type of a step's input is the better sign.
void Composition::add_step(Json step) {
  const std::string& function = functions_.emplace_back(step["functionRef"]["name"].scalar());
  const auto is = [&](std::string_view input_group, std::string_view name) {
    return step["input"]["apiVersion"].text().starts_with(input_group) ||
           function.find(name) != std::string::npos;
  };
  if (is("pt.fn.crossplane.io/", "patch-and-transform")) {
    std::ranges::copy(step["input"]["resources"].items(), std::back_inserter(templates_));
  } else if (is("autoready.fn.crossplane.io/", "auto-ready")) {
    has_auto_ready_ = true;
    // An input adds rules in CEL.
    has_other_function_ |= bool(step["input"]);
  } else if (!is("environmentconfigs.fn.crossplane.io/", "environment-configs")) {
    has_other_function_ = true;
  }
}

Json Composition::template_of(const Name& resource, const std::string& role) const {
  for (const Json candidate : templates_ | std::views::reverse) {
    if (!role.empty() && candidate["name"].text() == role) return candidate;
  }
  // In Resources mode, resources without names are in the order of their templates.
  const std::vector<Json> references =
      crossplane_field(composite_.object(), "resourceRefs").items();
  if (!role.empty() || !functions_.empty() || references.size() != templates_.size()) return {};
  for (std::size_t index = 0; const Json reference : references) {
    if (reference["kind"].text() == resource.kind && reference["name"].text() == resource.name)
      return templates_[index];
    ++index;
  }
  return {};
}

}  // namespace recount::crossplane
