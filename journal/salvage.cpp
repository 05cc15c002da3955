#include "journal/salvage.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include <recount/error.hpp>

#include "journal/base/values.hpp"
#include "journal/rocksdb/directory.hpp"
#include "journal/rocksdb/rocks_salvage.hpp"

namespace recount::journal {
namespace {

// Checks each salvaged entry, and copies the intact entries into a temporary store. Catalog entries
// are held back, because only those before the first gap in the ids are usable. Of the cursors,
// and of the import state, only the newest version is kept.
struct EntryCollector {
  std::shared_ptr<Store> store = make_temp_store();
  std::map<std::uint64_t, Store::Put> catalog;
  std::uint64_t cursor_changes = 0;
  Base base;
  ImportState import;
  std::set<std::pair<Table, std::uint64_t>> corrupt_keys;

  void add(Store::Put put) try {
    // The files may hold several versions of the clock note, and nothing shows which is the newest.
    if (put.table == Table::cursors && put.entry.key == clock_note_key) return;
    ByteReader body(checked_body(put.entry.key, put.entry.value));
    if (put.table == Table::cursors && put.entry.key == import_state_key) {
      if (body.varint() > import.changes) import = ImportState::from_value(put.entry.value);
    } else if (put.table == Table::base && put.entry.key == 0) {
      if (const Sequence found{body.varint()}; found >= base.sequence)
        base = {found, std::string(body.rest())};
    } else if (put.table == Table::catalog) {
      catalog[put.entry.key] = put;
    } else if (put.table != Table::cursors || note_cursor_changes(body.varint())) {
      store->write({.puts = {std::move(put)}});
    }
  } catch (const DamageError&) {
    corrupt_keys.emplace(put.table, put.entry.key);
  }

  // Returns true if this version of the cursors is the newest so far.
  bool note_cursor_changes(std::uint64_t changes) {
    cursor_changes = std::max(cursor_changes, changes);
    return changes == cursor_changes;
  }
};

}  // namespace

Salvage salvage(const std::filesystem::path& folder) {
  EntryCollector collector;
  Salvage result{.faults = salvage_rocks(Directory::database_to_salvage(folder),
                                         [&](Store::Put put) { collector.add(std::move(put)); })};
  for (std::uint64_t id = 0; collector.catalog.contains(id); ++id)
    collector.store->write({.puts = {collector.catalog[id]}});
  for (const auto& [table, key] : collector.corrupt_keys)
    result.faults.push_back(fmt::format("entry {} of the {} table is corrupt", key,
                                        names(table).at(static_cast<std::size_t>(table))));
  result.base = collector.base.sequence;
  result.base_label = collector.base.label;
  const DurablePosition mark = HeadMark::read_for_salvage(folder).position;
  // The head mark passes the start of an import only after a later state, which may be lost.
  if (mark.head > collector.import.head) collector.import.is_unfinished = false;
  collector.store->write({.puts = {collector.import.to_put()}});
  result.journal = std::make_unique<Journal>(collector.store, folder.string());
  result.journal->check_first_import_finished();
  result.acknowledged = mark.head;
  result.has_latest_cursors = collector.cursor_changes >= mark.cursor_changes;
  result.is_end_known =
      Directory::is_end_known(folder, {result.journal->head(), collector.cursor_changes});
  return result;
}

}  // namespace recount::journal
