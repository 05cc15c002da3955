// Also implements the functions of recount/upkeep.hpp that read a shared journal.
#include "engine/core/replica/shared_reader.hpp"

#include <ranges>
#include <utility>

#include "engine/core/admin/open_journal.hpp"
#include "engine/core/admin/verify.hpp"
#include "engine/core/storage/compactor.hpp"

namespace recount::core {

SharedReader::SharedReader(SharedJournal journal)
    : journal_(std::move(journal)), log_(journal_.connect(journal_)) {
  constexpr int most_attempts = 5;
  log_->settings.is_reader = true;
  const std::string identity = journal::usable_row(journal_, log_->list()).identity;
  for (int attempt = 1;; ++attempt) {
    store_ = journal::make_temp_store();
    copy_ = open();
    follower_ = std::make_unique<journal::Follower>(journal_, identity, *copy_);
    try {
      read(journal::Follower::Reach::last);
      return;
    } catch (const journal::BehindTrim&) {
      if (attempt == most_attempts) throw;
    }
  }
}

void SharedReader::read(journal::Follower::Reach reach) {
  for (bool has_all = false; !has_all;) {
    has_all = follower_->follow(*log_, reach);
    while (needs_compaction(*copy_, copy_->head())) compact_next(*copy_, copy_->head());
  }
}

std::unique_ptr<journal::Journal> SharedReader::open() const {
  return std::make_unique<journal::Journal>(store_, journal_.description());
}

JournalInfo SharedReader::info() const {
  JournalInfo result = describe_journal(*copy_);
  result.epoch = follower_->row().epoch;
  result.leader = follower_->row().live_leader();
  result.has_writer = result.leader.has_value();
  for (const std::uint64_t bytes : result.bytes_by_part | std::views::values) result.bytes += bytes;
  return result;
}

}  // namespace recount::core

namespace recount {

JournalInfo info(const SharedJournal& journal) { return core::SharedReader(journal).info(); }

Verification verify(const SharedJournal& journal, const Rules& rules) try {
  return core::verify_journal(*core::SharedReader(journal).open(), rules);
} catch (const DamageError& error) {
  return {.faults = {{.message = error.what()}}};
}

Verification backup(const SharedJournal& journal, const std::filesystem::path& into,
                    const Rules& rules) {
  return core::back_up_journal(*core::SharedReader(journal).open(), {}, into, rules);
}

CopiedRecords incremental_backup(const SharedJournal& journal, const std::filesystem::path& into) {
  return core::back_up_new_records(*core::SharedReader(journal).open(), {}, into);
}

DeployReport preview(const SharedJournal& journal, const Rules& rules,
                     const PreviewOptions& options) {
  return core::preview_journal(*core::SharedReader(journal).open(), rules, options);
}

}  // namespace recount
