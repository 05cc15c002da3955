#include "engine/capture/import.hpp"

#include <memory>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "engine/capture/formats/source_reader.hpp"
#include "engine/capture/io/pipeline.hpp"
#include "engine/capture/observation_writer.hpp"
#include "engine/capture/order/time_order.hpp"
#include "engine/capture/syntax/json_document.hpp"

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

// What the jobs that write the observations share.
struct Destination {
  const ImportOptions* options;
  const TimeOrder* order;
  const journal::Journal* journal;
  Time end_of_journal;
  core::Writer* writer;
  ObservationWriter* observation_writer;
  const ImportStats* stats;
};

// Loads and parses some observations, turns them into records, and commits the frames that fill.
class WriteJob final : public Pipeline::Job {
 public:
  WriteJob(const Destination& to, std::vector<SortKey> keys, bool is_last)
      : to_(&to), keys_(std::move(keys)), is_last_(is_last) {}

  void prepare() override {
    loaded_.reserve(keys_.size());
    for (const SortKey& key : std::exchange(keys_, {})) {
      Loaded& loaded = loaded_.emplace_back(Loaded{.observation = to_->order->observation_of(key)});
      loaded.body = JsonDocument(loaded.observation.json);
      loaded.observation.lists.clear();
    }
    if (is_last_) loaded_.back().observation.lists = to_->order->encode_new_lists();
  }

  void apply() override {
    for (auto& [observation, body] : std::exchange(loaded_, {})) {
      // Observations come in order of time, so this can only fail for the first one, before
      // anything has been written.
      if (observation.stamp.known() && observation.stamp.time < to_->end_of_journal)
        throw_older_than_journal(observation, *to_->journal);
      to_->observation_writer->write(observation, body.root());
      if (to_->writer->should_commit())
        full_frames_.push_back(
            {to_->writer->take_pending(core::SnapshotPolicy::when_due), to_->stats->kept});
    }
  }

  void store() override {
    for (const auto& [pending, kept] : full_frames_) {
      to_->writer->store(pending);
      to_->options->progress("writing", kept, to_->order->size());
    }
  }

 private:
  struct Loaded {
    Observation observation;
    JsonDocument body;
  };
  struct FullFrame {
    core::PendingCommit pending;
    std::uint64_t kept = 0;  // the number of observations that were kept up to its end
  };

  const Destination* to_;
  std::vector<SortKey> keys_;
  bool is_last_;
  std::vector<Loaded> loaded_;
  std::vector<FullFrame> full_frames_;
};

void submit_writes(TimeOrder& order, const Destination& destination, Pipeline& pipeline) {
  std::vector<SortKey> keys;
  std::size_t bytes = 0;
  std::uint64_t left = order.size();
  order.drain([&](const SortKey& key) {
    keys.push_back(key);
    bytes += sizeof(Observation) + key.spooled.size;
    const bool is_last = --left == 0;
    if (bytes < Pipeline::bytes_per_job && !is_last) return;
    pipeline.submit({std::make_unique<WriteJob>(destination, std::exchange(keys, {}), is_last),
                     std::exchange(bytes, 0)});
  });
}

}  // namespace

ImportStats import(const ImportOptions& options, const AdapterRegistry& adapters,
                   const Rules& rules, journal::Journal& journal) {
  constexpr std::uint64_t snapshot_interval = 100'000;

  journal::Journal::Import transaction(journal);
  core::Writer writer(journal, rules, snapshot_interval);
  ImportStats stats;
  stats.losses.add_earlier(journal.import_note());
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
  Pipeline pipeline(rules.threads());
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
  const Destination destination{.options = &options,
                                .order = &order,
                                .journal = &journal,
                                .end_of_journal = last_time,
                                .writer = &writer,
                                .observation_writer = &observation_writer,
                                .stats = &stats};
  pipeline.run([&] { submit_writes(order, destination, pipeline); });
  observation_writer.flush_index();
  writer.commit(core::SnapshotPolicy::on_closing);
  warn_of_omissions(spool.inventory().audit_coverage(), stats);
  transaction.finish(stats.losses.import_note());
  const std::vector<std::string> earlier = stats.losses.earlier_warnings();
  stats.warnings.insert(stats.warnings.begin(), earlier.begin(), earlier.end());
  if (journal.head() == Sequence::none) stats.warn("the sources show no object");
  return stats;
}

}  // namespace recount::capture
