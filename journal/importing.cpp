// The Journal functions that make an import atomic.
#include "journal/journal.hpp"

#include <algorithm>
#include <utility>

#include <recount/error.hpp>

namespace recount::journal {

Journal::Import::Import(Journal& journal)
    : journal_(&journal), head_(journal.head()), catalog_(journal.catalog()) {
  if (journal.deferred_) throw UsageError(journal.name_ + ": another import is running");
  journal.deferred_.emplace();
}

Journal::Import::~Import() {
  if (!journal_->deferred_) return;
  journal_->deferred_.reset();
  if (!journal_->import_.is_unfinished) return;
  journal_->last_visible_ = journal_->head_ = head_;
  journal_->packed_ = std::min(journal_->packed(), head_);
  const std::scoped_lock lock(journal_->catalog_mutex_);
  journal_->catalog_ = std::move(catalog_);
}

// The records are synced first, so that a reader can see the import only just before it is durable.
void Journal::Import::finish(std::string note) {
  journal_->start_writing();
  journal_->sync_store(head_);
  ImportState finished = journal_->next_import_state(false);
  finished.note = std::move(note);
  journal_->store_import_state(std::move(finished), std::move(*journal_->deferred_));
  journal_->deferred_.reset();
}

void Journal::check_first_import_finished() const {
  if (!import_.is_unfinished || import_.head != Sequence::none) return;
  throw NotAJournal(name_ +
                    ": its first import has not finished, so it holds nothing; if that import is "
                    "no longer running, repeat the import");
}

ImportState Journal::next_import_state(bool is_unfinished) const {
  return {.changes = import_.changes + 1,
          .is_unfinished = is_unfinished,
          .head = head_,
          .catalog_size = catalog_.size(),
          .note = import_.note};
}

void Journal::store_import_state(ImportState state, Store::Write changes) {
  changes.puts.push_back(state.to_put());
  write(changes);
  sync_store(head_);
  import_ = std::move(state);
}

// The entries must leave the files before the import state changes. `repair` does not see
// deletions, so it would otherwise take them for the records that later get the same sequences.
void Journal::discard_unfinished_import() {
  constexpr std::uint64_t end = number(Sequence::last);
  const std::uint64_t first = number(import_.head + 1);
  Store::Write changes{.erased = {{Table::catalog, import_.catalog_size, end}}};
  for (const Table table :
       {Table::packed, Table::index, Table::commits, Table::attachments, Table::snapshots})
    changes.erased.push_back({table, first, attachment_index_keys});
  changes.erased.push_back({Table::snapshots, attachment_index_keys + first, end});
  write(changes);
  run_or_mark_failed([&] { store_->reclaim(changes.erased); });
  last_visible_ = Sequence::last;
}

}  // namespace recount::journal
