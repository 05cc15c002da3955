#include "engine/capture/formats/source_reader.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>
#include <set>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "engine/capture/formats/detect_format.hpp"
#include "engine/capture/formats/export_reader.hpp"
#include "engine/capture/formats/file_filter.hpp"
#include "engine/capture/io/archive.hpp"
#include "engine/capture/io/archived_journal.hpp"
#include "engine/capture/io/find_files.hpp"
#include "engine/capture/io/postponed_file.hpp"
#include "engine/core/replay/history_reader.hpp"

namespace recount::capture {
namespace {

constexpr std::size_t max_archive_depth = 4;
constexpr std::string_view reason_no_capture = "a file that is no capture";

// Whether a pruned journal still has an observation of every object in its base. Only a recording
// does, because the recorder writes every object again after each base.
bool has_objects_of_base(const journal::Journal& journal) {
  std::set<Name> missing = core::HistoryReader::names_at_base(journal);
  bool is_recording = false;
  journal.read_attachments(journal.base() + 1, [&](Sequence /*sequence*/, std::string_view bytes) {
    const auto observation = decode<Observation>(bytes);
    is_recording |= observation.form == Form::watching;
    missing.erase(observation.name);
    return !is_recording || !missing.empty();
  });
  return is_recording && missing.empty();
}

void read_journal(const std::string& path, Spool& spool) {
  const auto source = journal::Journal::open(path, journal::Access::read);
  if (source->base() != Sequence::none && !has_objects_of_base(*source))
    throw UsageError(path +
                     ": it has been pruned, so it cannot be merged; give its path as the only -f");
  if (read_observations(*source, false, spool) == 0 && source->head() != Sequence::none) {
    throw UsageError(
        path + ": a host wrote this journal, so it cannot be merged; give its path as the only -f");
  }
}

bool starts_with_audit_record(Input& input) {
  constexpr std::size_t head_size = 64U << 10U;
  return find_audit_record(input.peek_line(head_size)).has_value();
}

// Only a later path in an archive may show that a log is in a bundle, and so is a Pod's log. Such
// logs wait until the end of the archive.
struct WaitingLogs {
  journal::TempFile storage;
  std::vector<std::pair<std::string, PostponedFile>> files;
};

bool must_wait(const Archive::Member& member, Input& input) {
  return member.path.ends_with(".log") && member.path.find('/') != std::string::npos &&
         !starts_with_audit_record(input) && !looks_like_log(input);
}

// Reads the sources one at a time. Each read function returns the reason that its file is not a
// capture, or nothing if the file is one.
class SourceReader {
 public:
  SourceReader(const AdapterRegistry& adapters, Spool& spool, ImportStats& stats,
               Pipeline& pipeline)
      : adapters_(&adapters),
        spool_(&spool),
        stats_(&stats),
        pipeline_(&pipeline),
        logs_(adapters, spool, stats),
        crust_gather_(spool, stats) {}

  // Call this for all the files in folders, before any is read.
  void note_path(const std::string& file) { filter_.note_path(file); }

  std::optional<Rejection> read(const SourceFile& source,
                                const std::function<void(std::uint64_t)>& progress) try {
    if (source.is_link)
      return Rejection{"it is a symbolic link; to follow it, pass it with its own -f"};
    if (source.is_journal) {
      read_journal(source.path, *spool_);
      return std::nullopt;
    }
    FileUse use = filter_.use_of(source.path);
    // A file that was named is read, wherever it is.
    if (source.path == source.argument && use != FileUse::patches) use = FileUse::capture;
    if (is_skipped(use)) return skip_expected(use);
    spool_->set_source_folder(source.path != source.argument
                                  ? (std::filesystem::path(source.argument) / "").string()
                                  : source.path.substr(0, source.path.rfind('/') + 1));
    Input input(source.path, progress);
    auto rejection = read(input, source.path == "-" ? "standard input" : source.path, use, {});
    if (!input.is_past_limit()) return rejection;
    throw UsageError(fmt::format(
        "{}: it unpacks to more than {} MiB and over {} times its size, which is the limit; if it "
        "is genuine, unpack it first",
        source.path, Input::unpack_allowance >> 20U, Input::max_unpack_ratio));
  } catch (const UnreadableFile& error) {
    throw UsageError(fmt::format("{}: {}", source.path, error.what()));
  }

  void skip_file(const std::string& file, const Rejection& rejection) {
    if (rejection.is_expected) return;
    stats_->skip(reason_no_capture);
    skipped_files_.emplace_back(file, rejection.cause);
  }

  void finish(const SourceOptions& options) {
    spool_->set_source_folder(std::nullopt);
    crust_gather_.finish();
    logs_.assign_years(options.year, options.captured_at ? options.captured_at : spool_->newest());
    // Most files in a bundle hold no objects, and are not worth a warning. Warn only about a
    // damaged YAML or JSON file in a place where the bundle keeps objects.
    std::erase_if(skipped_files_, [this](const auto& skipped) {
      const auto& [file, cause] = skipped;
      const bool is_in_bundle = std::ranges::any_of(
          bundles_, [&path = file](const std::string& root) { return path.starts_with(root); });
      const bool is_damaged = bundle_root(file) &&
                              (file.ends_with(".yaml") || file.ends_with(".json")) &&
                              cause.find("no Kubernetes object") == std::string::npos &&
                              cause.find("has no kind") == std::string::npos;
      return is_in_bundle && !is_damaged;
    });
    for (const std::string& file : skipped_files_ | std::views::keys)
      stats_->losses.add(file, "the file was skipped because it could not be read as a capture");
    constexpr std::size_t max_listed = 3;
    for (const auto& [file, cause] : skipped_files_ | std::views::take(max_listed))
      stats_->warn(fmt::format("{}: not a capture: {}", file, cause));
    if (skipped_files_.size() > max_listed)
      stats_->warn(
          fmt::format("{} more files are not captures", skipped_files_.size() - max_listed));
  }

 private:
  static bool is_skipped(FileUse use) { return use == FileUse::none || use == FileUse::copy; }

  Rejection skip_expected(FileUse use) {
    stats_->skip(use == FileUse::copy ? "a second copy in a backup" : reason_no_capture);
    return {"it is a log or a copy in a bundle", true};
  }

  // NOLINTBEGIN(misc-no-recursion): the depth is capped
  std::optional<Rejection> read(Input& input, const std::string& file, FileUse use,
                                std::optional<Time> modified) {
    if (auto root = bundle_root(file)) bundles_.insert(std::move(*root));
    if (looks_like_archive(input)) return read_archive(input, file);
    // Firehose may compress what CloudWatch has compressed already.
    if (input.window().starts_with("\x1F\x8B") && input.depth() < max_archive_depth) {
      Input inner(input, [&input](std::string& read_error) {
        const std::string_view block = input.take_block();
        if (block.empty()) read_error = input.read_error();
        return block;
      });
      return read(inner, file, use, modified);
    }
    if (auto bundle = detect_bundle(file, input.window(), modified)) {
      bundles_.insert(bundle->folder);
      spool_->cluster_identity().add(std::move(*bundle));
    }
    if (use == FileUse::patches) {
      crust_gather_.add_patches(input, file);
      return std::nullopt;
    }
    if (use == FileUse::operator_log ||
        (use == FileUse::any_log && !starts_with_audit_record(input)))
      return read_operator_log(input, file);
    return read_file(input, file, {adapters_, spool_, stats_, &logs_, &crust_gather_, pipeline_});
  }

  std::optional<Rejection> read_operator_log(Input& input, const std::string& file) try {
    if (!looks_like_log(input) || !logs_.read(input, file)) return skip_expected(FileUse::none);
    if (!input.read_error().empty()) lose_end(file, "file", input.read_error());
    return std::nullopt;
  } catch (const UnreadableFile& error) {
    return Rejection{error.what()};
  }

  void lose_end(const std::string& file, std::string_view what, const std::string& cause) {
    stats_->warn_and_remember(
        fmt::format("{}: the rest of the {} cannot be read: {}", file, what, cause), file,
        fmt::format("the end of the {} could not be read", what));
  }

  std::optional<Rejection> read_archive(Input& input, const std::string& file) {
    if (input.depth() == max_archive_depth) {
      throw UsageError(fmt::format("{}: archives are nested more than {} deep, which is the limit",
                                   file, max_archive_depth));
    }
    Archive archive(input);
    WaitingLogs waiting;
    bool has_capture = false;
    while (const std::optional<Archive::Member> member = archive.next()) {
      has_capture |= read_member(archive, file, *member, waiting);
    }
    for (const auto& [path, log] : waiting.files) {
      const auto rejection = read(*log.open(input), path, filter_.use_of(path), {});
      if (rejection) skip_file(path, *rejection);
      has_capture |= !rejection;
    }
    if (!has_capture)
      return Rejection{archive.read_error().empty() ? "no file in the archive is a capture"
                                                    : archive.read_error()};
    if (!archive.read_error().empty()) lose_end(file, "archive", archive.read_error());
    return std::nullopt;
  }

  // Returns whether the member is a capture.
  bool read_member(Archive& archive, const std::string& file, const Archive::Member& member,
                   WaitingLogs& waiting) {
    const std::string path = file + '/' + member.path;
    std::unique_ptr<Input> input;
    try {
      input = archive.open();
    } catch (const IoError& error) {
      skip_file(path, {error.what()});
      return false;
    }
    const bool is_empty = !input->ensure(1);
    if (path.ends_with("/FORMAT") && input->window().starts_with("recount journal "))
      throw ArchivedJournal(file, member.path.substr(0, member.path.rfind('/') + 1));
    filter_.note_path(path);
    const FileUse use = filter_.use_of(path);
    if (use == FileUse::capture && !is_empty && must_wait(member, *input)) {
      waiting.files.emplace_back(path, PostponedFile(*input, waiting.storage));
      return false;
    }
    const auto rejection =
        is_skipped(use) ? skip_expected(use) : read(*input, path, use, member.modified);
    if (rejection) skip_file(path, *rejection);
    // Skip the rest through `input`, so that it counts towards the limit on the unpacked size.
    input->skip_rest();
    return !rejection && !is_empty;
  }
  // NOLINTEND(misc-no-recursion)

  const AdapterRegistry* adapters_;
  Spool* spool_;
  ImportStats* stats_;
  Pipeline* pipeline_;
  LogReader logs_;
  CrustGatherReader crust_gather_;
  FileFilter filter_;
  std::set<std::string> bundles_;
  std::vector<std::pair<std::string, std::string>> skipped_files_;
};

}  // namespace

std::uint64_t read_observations(const journal::Journal& journal, bool is_target, Spool& spool) {
  std::uint64_t count = 0;
  spool.cluster_identity().evidence().begin_journal(journal.name(), is_target);
  // What a prune kept is not the whole history up to the base, so it cannot be merged.
  const Sequence first = is_target ? Sequence::none : journal.base() + 1;
  journal.read_attachments(first, [&](Sequence sequence, std::string_view bytes) {
    try {
      auto observation = decode<Observation>(bytes);
      if (!is_target) spool.prepare_for_merge(observation, journal.name());
      spool.add_stored(std::move(observation), is_target);
    } catch (const DamageError& error) {
      throw DamageError(fmt::format("{}: damaged: the attachment of record {}: {}", journal.name(),
                                    number(sequence), error.what()));
    }
    ++count;
    return true;
  });
  spool.cluster_identity().evidence().end_journal();
  return count;
}

void read_sources(const SourceOptions& options, const AdapterRegistry& adapters, Spool& spool,
                  ImportStats& stats, Pipeline& pipeline) {
  const std::vector<SourceFile> sources = find_sources(options.paths);
  std::uint64_t total = 0;
  for (const SourceFile& source : sources) {
    total += source.size;
    if (source.is_journal)
      stats.losses.add_earlier(
          journal::Journal::open(source.path, journal::Access::read)->import_note());
  }
  std::uint64_t done = 0;
  SourceReader reader(adapters, spool, stats, pipeline);
  for (const SourceFile& source : sources) reader.note_path(source.path);
  std::set<std::string> arguments_with_capture;
  // An empty page of an export, for example, is an error only if no other source is a capture.
  std::map<std::string, std::string> needless_arguments;
  for (const SourceFile& source : sources) {
    const std::optional<Rejection> rejection =
        reader.read(source, [&](std::uint64_t bytes) { options.progress(done + bytes, total); });
    done += source.size;
    const bool in_folder = source.path != source.argument;
    if (rejection && in_folder) {
      reader.skip_file(source.path, *rejection);
    } else if (rejection) {
      const std::string problem =
          fmt::format("{}: not a capture: {}", source.path, rejection->cause);
      if (!rejection->is_expected) throw UsageError(problem);
      needless_arguments[source.path] = problem;
    } else if (source.size > 0 || source.is_journal || !in_folder) {
      arguments_with_capture.insert(source.argument);
    }
  }
  for (const std::string& problem : needless_arguments | std::views::values) {
    if (arguments_with_capture.empty()) throw UsageError(problem);
    stats.warn(problem);
  }
  for (const std::string& path : options.paths) {
    if (!arguments_with_capture.contains(path) && !needless_arguments.contains(path))
      throw NotAJournal(path + ": not a journal, and it holds no capture");
  }
  reader.finish(options);
}

}  // namespace recount::capture
