#include "engine/capture/import.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/core.h>

#include <recount/codec.hpp>

#include "engine/capture/chronology.hpp"
#include "engine/capture/file_reader.hpp"
#include "engine/capture/scribe.hpp"
#include "engine/capture/sources.hpp"
#include "engine/core/packer.hpp"

namespace recount::capture {
namespace {

// Returns how many there were.
std::uint64_t read_observations(const journal::Journal& journal, bool is_target, Spool& spool) {
  std::uint64_t count = 0;
  journal.read_attachments(Sequence::none, [&](Sequence sequence, std::string_view bytes) {
    try {
      spool.add_stored(decode<Observation>(bytes), is_target);
    } catch (const DamageError& error) {
      throw DamageError(fmt::format("{}: damaged: the attachment of record {}: {}", journal.name(),
                                    number(sequence), error.what()));
    }
    ++count;
    return true;
  });
  return count;
}

void read_journal(const std::string& path, Spool& spool) {
  const auto source = journal::Journal::open(path, journal::Access::read);
  if (source->base() != Sequence::none)
    throw UsageError(path +
                     ": it has been pruned, so it cannot be merged; give its path as the only -f");
  if (read_observations(*source, false, spool) == 0 && source->head() != Sequence::none) {
    throw UsageError(
        path + ": a host wrote this journal, so it cannot be merged; give its path as the only -f");
  }
}

// Returns why it is no capture, if it is not.
std::optional<std::string> read_source(const SourceFile& source, const Readings& readings,
                                       Spool& spool, LogReader& logs, Tally& tally,
                                       const std::function<void(std::uint64_t)>& progress) {
  if (source.is_link) return "it is a symbolic link; name it with its own -f";
  if (source.is_journal) {
    read_journal(source.path, spool);
    return std::nullopt;
  }
  return read_file(source.path, readings, spool, logs, tally, progress);
}

void read_sources(const ImportOptions& options, const Readings& readings, Spool& spool,
                  Tally& tally) {
  const std::vector<SourceFile> sources = find_sources(options.sources);
  std::uint64_t total = 0;
  for (const SourceFile& source : sources) total += source.size;
  std::uint64_t done = 0;
  LogReader logs(readings, spool, tally);
  std::set<std::string> fruitful;
  std::vector<std::string> passed_over;
  for (const SourceFile& source : sources) {
    const std::optional<std::string> no_capture =
        read_source(source, readings, spool, logs, tally,
                    [&](std::uint64_t bytes) { options.progress("reading", done + bytes, total); });
    done += source.size;
    const bool in_folder = source.path != source.named_as;
    if (no_capture && !in_folder) {
      throw UsageError(fmt::format("{}: not a capture: {}", source.path, *no_capture));
    }
    if (no_capture) {
      tally.skip("a file that is no capture");
      passed_over.push_back(fmt::format("{}: not a capture: {}", source.path, *no_capture));
    } else if (source.size > 0 || source.is_journal || !in_folder) {
      fruitful.insert(source.named_as);
    }
  }
  for (const std::string& path : options.sources) {
    if (!fruitful.contains(path))
      throw NotAJournal(path + ": not a journal, and it holds no capture");
  }
  logs.date(options.year, options.captured_at ? options.captured_at : spool.newest());
  // A bundle has thousands.
  constexpr std::size_t named = 3;
  for (const std::string& warning : passed_over | std::views::take(named)) tally.warn(warning);
  if (passed_over.size() > named) {
    tally.warn(fmt::format("{} more files are not captures", passed_over.size() - named));
  }
}

void warn_of_blind_spots(Tally& tally, const journal::Journal& journal) {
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

Tally import(const ImportOptions& options, const Readings& readings, const Rules& rules,
             journal::Journal& journal) {
  constexpr std::uint64_t snapshot_interval = 100'000;
  constexpr std::size_t frame_bytes = 2U << 20U;

  core::Writer writer(journal, rules, snapshot_interval);
  Tally tally;
  Spool spool(readings, tally, options.sorted_in_memory);
  read_observations(journal, true, spool);
  read_sources(options, readings, spool, tally);
  for (Observation premise : options.premises) {
    premise.form = Form::told;
    premise.source = Source::user;
    spool.add(std::move(premise));
  }

  options.progress("sorting", 0, 0);
  Chronology chronology(spool, tally, options.captured_at);
  if (const auto& overtaken = chronology.overtaken()) refuse_older(spool.load(*overtaken), journal);

  Scribe scribe(writer, readings, spool.inventory(), tally);
  const Time head = writer.world().time;
  chronology.drain([&](const Entry& entry) {
    Observation observation = spool.load(entry);
    if (entry.form == Form::missed) {
      observation = {.form = entry.form, .name = observation.name, .uid = observation.uid};
    }
    observation.stamp = entry.stamp;
    observation.source = entry.source;
    observation.creation = entry.is_creation;
    // They come in order of time, so if any is too old, the first is.
    if (entry.stamp.known() && entry.stamp.time < head) refuse_older(observation, journal);
    scribe.write(observation);
    if (writer.frame().records() >= core::packed_records ||
        writer.frame().size_in_bytes() >= frame_bytes) {
      writer.commit();
      options.progress("writing", tally.kept, chronology.size());
    }
  });
  journal.start_writing();
  writer.commit(core::Snapshotting::on_closing);
  warn_of_blind_spots(tally, journal);
  return tally;
}

}  // namespace recount::capture
