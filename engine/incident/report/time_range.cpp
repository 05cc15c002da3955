#include "engine/incident/report/time_range.hpp"

#include <algorithm>

#include "engine/incident/health/health_transitions.hpp"

namespace recount::incident {

void walk_range(
    core::HistoryReader& reader, const TimeRange& range, const KindCatalog& kinds,
    const std::function<void(const core::Record*, std::span<const core::Transition>)>& visit) {
  const journal::Journal& journal = reader.journal();
  reader.seek_or_start(std::min(last_record_before(journal, range.since), range.until.through));
  Stamp stamp;
  if (reader.position() != Sequence::none)
    stamp = core::HistoryReader::stamp_of(journal, reader.position());
  if (stamp.known() && range.since && range.since->time > stamp.time) {
    stamp.time = range.since->time.value_or(stamp.time);
    reader.fire_timers(stamp.time - Duration(1));
  }
  HealthTransitions health(reader, kinds, [](const auto& /*resource*/) { return true; });
  visit(nullptr, health.state(stamp));
  reader.read_until(range.until.through,
                    [&](const core::Record& record) { visit(&record, health.after(record)); });
  if (range.until.is_record || !range.until.time) return;
  reader.fire_timers(*range.until.time);
  visit(nullptr, reader.transitions());
}

}  // namespace recount::incident
