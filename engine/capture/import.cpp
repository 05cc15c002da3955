#include "engine/capture/import.hpp"

#include <utility>

#include <fmt/core.h>

#include "engine/capture/formats/source_reader.hpp"
#include "engine/capture/io/pipeline.hpp"
#include "engine/capture/observation_writer.hpp"
#include "engine/capture/order/time_order.hpp"
#include "engine/capture/write_in_order.hpp"

namespace recount::capture {
namespace {

void warn_of_omissions(const AuditCoverage& coverage, ImportStats& stats) {
  if (coverage.lacks_all_status()) {
    stats.omissions.add_to_all(Omission::no_status);
  } else if (coverage.lacks_pod_status()) {
    stats.omissions.add_to_all(Omission::no_pod_status);
  }
  stats.omissions.for_each([&](const std::string& text, const std::set<std::string>& files) {
    stats.warn(text);
    for (const std::string& file : files) stats.losses.add(file, text);
  });
}

[[noreturn]] void throw_older_than_journal(const Observation& observation,
                                           const journal::Journal& journal) {
  throw OlderThanJournal(fmt::format("{}: this record of {} is older than the end of {}",
                                     observation.where(), to_string(observation.name),
                                     journal.name()));
}

// Leaves the last frame open.
void write_new_observations(const ImportOptions& options, const AdapterRegistry& adapters,
                            const journal::Journal& journal, core::Writer& writer,
                            ImportStats& stats) {
  Spool spool(adapters, stats, options.sorted_in_memory, options.now);
  spool.set_hiding(options.hiding);
  if (auto warning = clear_values_warning(journal, options.hiding)) stats.warn(std::move(*warning));
  spool.cluster_identity().choose(options.cluster);
  // Spool what the journal already has, so that duplicates in the sources are recognised.
  read_observations(journal, true, spool);
  const SourceOptions source_options{.paths = options.sources,
                                     .captured_at = options.captured_at,
                                     .year = options.year,
                                     .progress = [&](std::uint64_t done, std::uint64_t total) {
                                       options.progress("reading", done, total);
                                     }};
  Pipeline pipeline(writer.rules().threads());
  read_sources(source_options, adapters, spool, stats, pipeline);
  for (Observation user_input : options.user_inputs) {
    user_input.form = Form::told;
    user_input.source = CaptureType::user;
    spool.add(std::move(user_input));
  }

  options.progress("sorting", 0, 0);
  const Time last_time = writer.state_store().time;
  TimeOrder order(spool, stats, {.captured_at = options.captured_at, .end_of_journal = last_time});
  if (const auto& first_out_of_order = order.first_out_of_order())
    throw_older_than_journal(spool.load(*first_out_of_order), journal);

  ObservationWriter observation_writer(writer, adapters, spool.inventory(), stats, journal);
  const auto write = [&](Observation& observation, Json body) {
    // Observations come in order of time, so this can only fail for the first one, before anything
    // has been written.
    if (observation.stamp.known() && observation.stamp.time < last_time)
      throw_older_than_journal(observation, journal);
    observation_writer.write(observation, body);
  };
  const auto committed = [&](std::uint64_t done) {
    options.progress("writing", done, order.size());
  };
  write_in_order(order, {.writer = &writer, .write = write, .committed = committed}, pipeline);
  observation_writer.flush_index();
  warn_of_omissions(spool.inventory().audit_coverage(), stats);
}

}  // namespace

ImportStats import(const ImportOptions& options, const AdapterRegistry& adapters,
                   const Rules& rules, journal::Journal& journal) {
  constexpr std::uint64_t snapshot_interval = 100'000;

  journal::Journal::Import transaction(journal);
  core::Writer writer(journal, rules, snapshot_interval);
  ImportStats stats;
  stats.losses.add_earlier(journal.import_note());
  write_new_observations(options, adapters, journal, writer, stats);
  writer.commit(core::SnapshotPolicy::on_closing);
  transaction.finish(stats.losses.import_note());
  const std::vector<std::string> earlier = stats.losses.earlier_warnings();
  stats.warnings.insert(stats.warnings.begin(), earlier.begin(), earlier.end());
  if (journal.head() == Sequence::none) stats.warn("the sources show no object");
  return stats;
}

}  // namespace recount::capture
