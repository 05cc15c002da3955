#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/incident/audit/comparison.hpp"
#include "engine/incident/query/detail.hpp"
#include "engine/incident/query/selection.hpp"
#include "engine/incident/why/diagnosis.hpp"

namespace recount::kinds {

// Every family that the tool knows.
[[nodiscard]] capture::AdapterRegistry built_in_adapters();

[[nodiscard]] std::vector<incident::Detailer> detailers();
[[nodiscard]] std::vector<incident::Diagnoser> diagnosers();
[[nodiscard]] std::vector<incident::Auditor> auditors();

[[nodiscard]] std::span<const incident::ShortName> short_names();

// Whether a recorder takes the kind unasked: it has a machine, or `why` looks to it.
[[nodiscard]] bool is_recorded_by_default(const Name& kind,
                                          const capture::AdapterRegistry& readings);

// Whether the machine derives conditions and counts, rather than only judge a report.
[[nodiscard]] bool derives_status(std::string_view machine);

}  // namespace recount::kinds
