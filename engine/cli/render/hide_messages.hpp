#pragma once

// Hides the credentials in the messages of an answer. An answer needs this if its journal holds
// values in clear, because the messages come from the journal's records and snapshots.

#include <string_view>
#include <vector>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/audit/audit.hpp"
#include "engine/incident/query/status.hpp"
#include "engine/incident/report/report.hpp"
#include "engine/incident/timeline/timeline.hpp"
#include "engine/incident/why/why.hpp"

namespace recount::cli {

void hide_messages(incident::StatusAnswer& answer);
void hide_messages(incident::WhyAnswer& answer);
void hide_messages(incident::AuditAnswer& answer);
void hide_messages(incident::ReportAnswer& answer);
void hide_messages(incident::TimelineEntry& entry);
void hide_messages(core::ReplayReport& report);

// Hides the numbers in the event fields of these names, at any depth. Release 1.0 stored hashes of
// values in clear there.
void hide_numbers(incident::TimelineEntry& entry, const std::vector<std::string_view>& names);

}  // namespace recount::cli
