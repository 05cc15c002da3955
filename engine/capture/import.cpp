#include "engine/capture/import.hpp"

#include <fmt/core.h>

#include "engine/capture/formats/source_reader.hpp"
#include "engine/capture/observation_writer.hpp"
#include "engine/capture/order/time_order.hpp"

namespace recount::capture {
namespace {

void warn_of_blind_spots(ImportStats& tally, const journal::Journal& journal) {
  if (const auto unknown = tally.skipped.find(content_unknown); unknown != tally.skipped.end()) {
    tally.warn(
        fmt::format("writes that were logged without their object are left out ({}); the audit "
                    "level must be RequestResponse",
                    unknown->second));
  } else if (journal.head() == Sequence::none) {
    tally.warn("the sources show no object");
  }
}

[[noreturn]] void refuse_older(const Observation& fact, const journal::Journal& journal) {
  throw OlderThanJournal(fmt::format("{}: this news of {} is older than the end of {}",
                                     fact.where(), to_string(fact.name), journal.name()));
}

}  // namespace

ImportStats import(const ImportOptions& options, const AdapterRegistry& adapters,
                   const Rules& rules, journal::Journal& journal) {
  constexpr std::uint64_t snapshot_interval = 100'000;

  core::Writer writer(journal, rules, snapshot_interval);
  ImportStats tally;
  Spool spool(adapters, tally, options.sorted_in_memory);
  read_observations(journal, true, spool);
  const SourceOptions source_options{.paths = options.sources,
                                     .captured_at = options.captured_at,
                                     .year = options.year,
                                     .progress = [&](std::uint64_t done, std::uint64_t total) {
                                       options.progress("reading", done, total);
                                     }};
  read_sources(source_options, adapters, spool, tally);
  for (Observation premise : options.user_inputs) {
    premise.form = Form::on_log;
    premise.source = Source::user;
    spool.add(std::move(premise));
  }

  options.progress("sorting", 0, 0);
  TimeOrder chronology(spool, tally, options.captured_at);
  if (const auto& overtaken = chronology.overtaken()) refuse_older(spool.load(*overtaken), journal);

  ObservationWriter scribe(writer, adapters, spool.inventory(), tally);
  const Time head = writer.state_store().time;
  chronology.drain([&](const SortKey& entry) {
    Observation observation = spool.load(entry);
    if (entry.form == Form::missed) {
      observation = {.form = entry.form, .name = observation.name, .uid = observation.uid};
    }
    observation.stamp = entry.stamp;
    observation.source = entry.source;
    observation.is_creation = entry.is_creation;
    // They come in order of time, so if any is too old, the first is.
    if (entry.stamp.known() && entry.stamp.time < head) refuse_older(observation, journal);
    scribe.write(observation);
    if (writer.should_commit()) {
      writer.commit();
      options.progress("writing", tally.kept, chronology.size());
    }
  });
  journal.start_writing();
  writer.commit(core::SnapshotPolicy::on_closing);
  warn_of_blind_spots(tally, journal);
  return tally;
}

}  // namespace recount::capture
