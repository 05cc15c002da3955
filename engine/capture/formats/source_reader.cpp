#include "engine/capture/formats/source_reader.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "engine/capture/formats/detect_format.hpp"
#include "engine/capture/io/archive.hpp"
#include "engine/capture/io/archived_journal.hpp"
#include "engine/capture/io/find_files.hpp"
#include "engine/core/storage/retention.hpp"

namespace recount::capture {
namespace {

constexpr std::size_t deepest_archive = 4;

// A recording does, since it writes every object again after each base.
bool shows_its_base(const journal::Journal& journal) {
  const core::StateStore base = core::load_base(journal, Rules());
  std::set<Name> unseen;
  for (const core::Resource* resource : base.sorted_by_incarnation()) unseen.insert(resource->name);
  bool is_recording = false;
  journal.read_attachments(Sequence::none, [&](Sequence /*sequence*/, std::string_view bytes) {
    const auto seen = decode<Observation>(bytes);
    is_recording |= seen.form == Form::watching;
    unseen.erase(seen.name);
    return !is_recording || !unseen.empty();
  });
  return is_recording && unseen.empty();
}

void read_journal(const std::string& path, Spool& spool) {
  const auto source = journal::Journal::open(path, journal::Access::read);
  if (source->base() != Sequence::none && !shows_its_base(*source))
    throw UsageError(path +
                     ": it has been pruned, so it cannot be merged; give its path as the only -f");
  if (read_observations(*source, false, spool) == 0 && source->head() != Sequence::none) {
    throw UsageError(
        path + ": a host wrote this journal, so it cannot be merged; give its path as the only -f");
  }
}

// Each function that reads returns why the file is no capture, if it is not.
class SourceReader {
 public:
  SourceReader(const AdapterRegistry& adapters, Spool& spool, ImportStats& tally)
      : adapters_(&adapters), spool_(&spool), tally_(&tally), logs_(adapters, spool, tally) {}

  std::optional<std::string> read(const SourceFile& source,
                                  const std::function<void(std::uint64_t)>& progress) {
    if (source.is_link) return "it is a symbolic link; name it with its own -f";
    if (source.is_journal) {
      read_journal(source.path, *spool_);
      return std::nullopt;
    }
    if (source.path != source.named_as && is_log_of_some_pod(source.path)) return a_pods_log;
    Input input(source.path, progress);
    auto no_capture = read(input, source.path == "-" ? "standard input" : source.path, {});
    if (!input.is_past_limit()) return no_capture;
    throw UsageError(fmt::format(
        "{}: it unpacks to more than {} MiB and over {} times its size, which is the limit; if it "
        "is genuine, unpack it first",
        source.path, Input::always_unpacked >> 20U, Input::greatest_ratio));
  }

  void pass_over(const std::string& file, const std::string& cause) {
    tally_->skip("a file that is no capture");
    passed_over_.emplace_back(file, cause);
  }

  void finish(const SourceOptions& options) {
    logs_.date(options.year, options.captured_at ? options.captured_at : spool_->newest());
    // Most of a bundle's files are not objects, so only damage to one that should be is news.
    std::erase_if(passed_over_, [this](const auto& passed) {
      const auto& [file, cause] = passed;
      const bool is_in_bundle = std::ranges::any_of(
          bundles_, [&path = file](const std::string& root) { return path.starts_with(root); });
      const bool is_damaged = root_of_bundle(file) &&
                              (file.ends_with(".yaml") || file.ends_with(".json")) &&
                              cause.find("no Kubernetes object") == std::string::npos &&
                              cause.find("has no kind") == std::string::npos;
      return is_in_bundle && !is_damaged;
    });
    constexpr std::size_t named = 3;
    for (const auto& [file, cause] : passed_over_ | std::views::take(named))
      tally_->warn(fmt::format("{}: not a capture: {}", file, cause));
    if (passed_over_.size() > named)
      tally_->warn(fmt::format("{} more files are not captures", passed_over_.size() - named));
  }

 private:
  static constexpr const char* a_pods_log = "it is a Pod's log";

  // NOLINTBEGIN(misc-no-recursion): the depth is capped
  std::optional<std::string> read(Input& input, const std::string& file,
                                  std::optional<Time> modified) {
    if (auto root = root_of_bundle(file)) bundles_.insert(std::move(*root));
    if (looks_like_archive(input)) return read_archive(input, file);
    if (auto gathering = gathering_in(file, input.window(), modified)) {
      bundles_.insert(gathering->folder);
      spool_->origins().add(std::move(*gathering));
    }
    return read_file(input, file, *adapters_, *spool_, logs_, *tally_);
  }

  std::optional<std::string> read_archive(Input& input, const std::string& file) {
    if (input.depth() == deepest_archive) {
      throw UsageError(fmt::format("{}: archives are nested more than {} deep, which is the limit",
                                   file, deepest_archive));
    }
    Archive archive(input);
    bool has_capture = false;
    while (const std::optional<Archive::Member> member = archive.next()) {
      has_capture |= read_member(archive, file, *member);
    }
    if (!has_capture)
      return archive.read_error().empty() ? "the archive holds none" : archive.read_error();
    if (!archive.read_error().empty()) {
      tally_->warn(fmt::format("{}: the rest of the archive cannot be read: {}", file,
                               archive.read_error()));
    }
    return std::nullopt;
  }

  // Returns whether it is a capture.
  bool read_member(Archive& archive, const std::string& file, const Archive::Member& member) {
    const std::string path = file + '/' + member.path;
    std::unique_ptr<Input> input;
    try {
      input = archive.open();
    } catch (const IoError& error) {
      pass_over(path, error.what());
      return false;
    }
    const bool is_empty = !input->ensure(1);
    if (path.ends_with("/FORMAT") && input->window().starts_with("recount journal "))
      throw ArchivedJournal(file, member.path.substr(0, member.path.rfind('/') + 1));
    const auto no_capture =
        is_log_of_some_pod(path) ? a_pods_log : read(*input, path, member.modified);
    if (no_capture) pass_over(path, *no_capture);
    input->skip_rest();  // here, where it counts towards the limit
    return !no_capture && !is_empty;
  }
  // NOLINTEND(misc-no-recursion)

  const AdapterRegistry* adapters_;
  Spool* spool_;
  ImportStats* tally_;
  LogReader logs_;
  std::set<std::string> bundles_;
  std::vector<std::pair<std::string, std::string>> passed_over_;
};

}  // namespace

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

void read_sources(const SourceOptions& options, const AdapterRegistry& adapters, Spool& spool,
                  ImportStats& tally) {
  const std::vector<SourceFile> sources = find_sources(options.paths);
  std::uint64_t total = 0;
  for (const SourceFile& source : sources) total += source.size;
  std::uint64_t done = 0;
  SourceReader reader(adapters, spool, tally);
  std::set<std::string> fruitful;
  for (const SourceFile& source : sources) {
    const std::optional<std::string> no_capture =
        reader.read(source, [&](std::uint64_t bytes) { options.progress(done + bytes, total); });
    done += source.size;
    const bool in_folder = source.path != source.named_as;
    if (no_capture && !in_folder)
      throw UsageError(fmt::format("{}: not a capture: {}", source.path, *no_capture));
    if (no_capture) {
      reader.pass_over(source.path, *no_capture);
    } else if (source.size > 0 || source.is_journal || !in_folder) {
      fruitful.insert(source.named_as);
    }
  }
  for (const std::string& path : options.paths) {
    if (!fruitful.contains(path))
      throw NotAJournal(path + ": not a journal, and it holds no capture");
  }
  reader.finish(options);
}

}  // namespace recount::capture
