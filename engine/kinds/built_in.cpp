#include "engine/kinds/built_in.hpp"

#include <algorithm>
#include <iterator>

#include <recount/error.hpp>
#include <recount/kinds/generic.hpp>

#include "engine/incident/health/stored_health.hpp"
#include "engine/incident/specs/kind_spec.hpp"
#include "engine/kinds/generic/adapter/generic_adapter.hpp"
#include "engine/kinds/kind_files.hpp"

namespace recount::kinds {
namespace {

template <class Part>
std::vector<Part> collect_from_families(std::vector<Part> Family::* parts) {
  std::vector<Part> all;
  for (const Family& family : families()) std::ranges::copy(family.*parts, std::back_inserter(all));
  return all;
}

}  // namespace

capture::AdapterRegistry built_in_adapters() {
  std::vector<std::vector<capture::KindAdapter>> adapters;
  for (Family& family : families()) adapters.push_back(std::move(family.adapters));
  std::vector<capture::KnownKind> known;
  for (const incident::KindSpec* spec : built_in_kinds().all())
    known.push_back({spec->group, spec->kind, spec->plural, spec->is_namespaced.value_or(true)});
  return {adapters, generic::make_adapter(), capture::KnownKinds(std::move(known))};
}

std::vector<incident::Detailer> detailers() { return collect_from_families(&Family::detailers); }
std::vector<incident::Diagnoser> diagnosers() { return collect_from_families(&Family::diagnosers); }
std::vector<incident::Auditor> auditors() { return collect_from_families(&Family::auditors); }

const incident::KindCatalog& built_in_kinds() {
  static const incident::KindCatalog catalog = incident::KindCatalog().with(built_in_kind_files());
  return catalog;
}

std::vector<capture::Observation> read_user_inputs(const UserInputs& inputs) {
  std::vector<capture::Observation> observations;
  for (const Family& family : families()) {
    if (family.read_user_inputs != nullptr)
      std::ranges::move(family.read_user_inputs(inputs), std::back_inserter(observations));
  }
  return observations;
}

PayloadPlan plan_payload(const PlanQuestion& question, const Rules& rules) {
  for (const Family& family : families()) {
    if (family.plan_payload != nullptr) return family.plan_payload(question, rules);
  }
  throw UsageError("this build has no family that can plan a payload");
}

static_assert(generic::Object::kind == incident::generic_machine);

bool derives_status(std::string_view machine) { return machine != generic::Object::kind; }

}  // namespace recount::kinds
