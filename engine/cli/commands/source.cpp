#include "engine/cli/commands/source.hpp"

#include <malloc.h>

#include <algorithm>
#include <functional>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "engine/capture/clear_values.hpp"
#include "engine/capture/import.hpp"
#include "engine/capture/io/archived_journal.hpp"
#include "engine/capture/journal_cluster.hpp"
#include "engine/cli/commands/given_kinds.hpp"
#include "engine/cli/commands/live_cluster.hpp"
#include "engine/cli/commands/options.hpp"
#include "engine/cli/render/progress_bar.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/kinds/built_in.hpp"
#include "journal/shared/cache_storage.hpp"

namespace recount::cli {
namespace {

std::optional<Time> capture_time(const Request& request) {
  if (!request.captured_at) return std::nullopt;
  if (const std::optional<Time> time = parse_time(*request.captured_at)) return time;
  throw UsageError(fmt::format("--captured-at: \"{}\" is not a time such as 2026-01-31T10:00:05Z",
                               *request.captured_at));
}

kinds::UserInputs user_inputs_for(const Request& request) {
  return {.payload_folders = request.payloads, .run_levels = request.levels};
}

std::unique_ptr<journal::Journal> with_values_hidden(const Request& request,
                                                     std::unique_ptr<journal::Journal> journal) {
  if (has_values_of_format_1(*journal))
    capture::hide_values_on_reading(*journal, hiding_for(request), false);
  return journal;
}

bool fits_cluster_option(const Request& request, const journal::Journal& journal) {
  return !request.cluster ||
         capture::holds_only_cluster(journal, *request.cluster, kinds::built_in_adapters());
}

}  // namespace

capture::ImportStats import_sources(const Request& request, const Rules& rules,
                                    journal::Journal& journal) {
  capture::ImportStats stats;
  {
    ProgressBar bar(request.console);
    stats = capture::import({.sources = request.sources,
                             .captured_at = capture_time(request),
                             .year = std::optional<std::chrono::year>(request.year),
                             .cluster = request.cluster,
                             .user_inputs = kinds::read_user_inputs(user_inputs_for(request)),
                             .hiding = hiding_for(request),
                             .progress = std::bind_front(&ProgressBar::show, &bar)},
                            kinds::built_in_adapters(), rules, journal);
  }
  constexpr std::size_t max_shown = 20;
  for (const std::string& warning : stats.warnings | std::views::take(max_shown))
    request.warn(warning);
  if (stats.warnings.size() > max_shown) {
    request.warn(fmt::format(
        "more warnings are not shown ({}); `recount import -o json` lists up to {} warnings",
        format_number(stats.warnings.size() - max_shown + stats.dropped_warnings),
        format_number(capture::ImportStats::max_warnings)));
  }
  return stats;
}

void warn_of_losses(const Request& request, const journal::Journal& journal) {
  capture::ImportLosses losses;
  losses.add_earlier(journal.import_note());
  for (const std::string& warning : losses.earlier_warnings()) {
    if (std::ranges::count(request.warnings, warning) == 0) request.warn(warning);
  }
}

void warn_if_cache(const Request& request, const std::string& folder) {
  const std::string warning = folder +
                              " is a replica's cache, which may lack the latest records; for "
                              "those, give the database with -f and --name";
  if (journal::is_cache(folder) && std::ranges::count(request.warnings, warning) == 0)
    request.warn(warning);
}

bool has_values_of_format_1(const journal::Journal& journal) {
  return capture::clear_values_in(journal).value_or(capture::ClearValues()).are_of_format_1;
}

bool must_hide_messages(const Request& request, const journal::Journal& journal) {
  return !request.keep_values && has_values_of_format_1(journal);
}

bool is_single_journal(const Request& request) {
  if (request.shared) return true;
  return request.sources.size() == 1 && user_inputs_for(request).empty() &&
         journal::Journal::exists_at(request.sources.front());
}

namespace {

// The import's threads have heaps of their own, whose free memory the question could not reuse.
void release_freed_memory() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

std::unique_ptr<journal::Journal> open_shared(const Request& request,
                                              const core::SharedReader& reader) {
  auto journal = reader.open();
  if (!fits_cluster_option(request, *journal))
    throw UsageError(journal->name() + ": --cluster does not name the only cluster that it holds");
  warn_of_losses(request, *journal);
  return with_values_hidden(request, std::move(journal));
}

// Captures are imported under the default rules, whatever --rules says. A question about captures
// then gets the same answer as a question about a journal that was imported from them earlier.
std::unique_ptr<journal::Journal> open_or_import(const Request& request) {
  if (request.sources.empty()) return read_live_cluster(request);
  if (request.shared) return open_shared(request, core::SharedReader(*request.shared));
  if (is_single_journal(request)) {
    warn_if_cache(request, request.sources.front());
    auto journal = journal::Journal::open(request.sources.front(), journal::Access::read);
    if (fits_cluster_option(request, *journal)) {
      warn_of_losses(request, *journal);
      return with_values_hidden(request, std::move(journal));
    }
  }
  auto journal = std::make_unique<journal::Journal>(journal::make_temp_store(), "the captures");
  try {
    import_sources(request, default_rules(request), *journal);
    release_freed_memory();
  } catch (const capture::ArchivedJournal& found) {
    const bool is_only_source =
        request.sources == std::vector{found.archive} && user_inputs_for(request).empty();
    if (!is_only_source) throw;
    journal = capture::open_archived_journal(found.archive, found.folder);
    if (!fits_cluster_option(request, *journal)) throw;
    warn_of_losses(request, *journal);
    return with_values_hidden(request, std::move(journal));
  }
  return journal;
}

}  // namespace

std::unique_ptr<journal::Journal> open_source(const Request& request) {
  auto journal = open_or_import(request);
  warn_of_misnamed_kinds(request, *journal);
  return journal;
}

std::unique_ptr<journal::Journal> GrowingSource::open() {
  if (!request_->shared) return open_source(*request_);
  if (!reader_) reader_.emplace(*request_->shared);
  return open_shared(*request_, *reader_);
}

bool GrowingSource::may_have_records_after(Sequence head) {
  if (reader_) {
    try {
      reader_->catch_up();
      is_unavailable_ = false;
    } catch (const Unavailable& error) {
      if (!std::exchange(is_unavailable_, true))
        warn(request_->console, std::string(error.what()) + "; trying again until it is back");
    }
    return reader_->head() > head;
  }
  // If the head mark is lost, opening the journal again reports that.
  const auto acknowledged = journal::Journal::read_acknowledged_head(request_->sources.front());
  return !acknowledged || *acknowledged > head;
}

}  // namespace recount::cli
