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

// Sorts out the entries that were found.
struct Sieve {
  std::shared_ptr<Store> store = make_temp_store();
  std::map<std::uint64_t, Store::Put> catalog;
  std::uint64_t cursor_changes = 0;
  Sequence base{};
  std::set<std::pair<Table, std::uint64_t>> garbled;

  void add(Store::Put put) try {
    ByteReader body(body_of(put.entry.key, put.entry.value));
    if (put.table == Table::base) {
      base = std::max(base, Sequence{body.varint()});
    } else if (put.table == Table::catalog) {
      catalog[put.entry.key] = put;
    } else if (put.table != Table::cursors || is_latest(body.varint())) {
      store->write({.puts = {std::move(put)}});
    }
  } catch (const DamageError&) {
    garbled.emplace(put.table, put.entry.key);
  }

  bool is_latest(std::uint64_t changes) {
    cursor_changes = std::max(cursor_changes, changes);
    return changes == cursor_changes;
  }
};

}  // namespace

Salvage salvage(const std::filesystem::path& folder) {
  Sieve sieve;
  Salvage found{.faults = salvage_rocks(Directory::database_to_salvage(folder),
                                        [&](Store::Put put) { sieve.add(std::move(put)); })};
  for (std::uint64_t id = 0; sieve.catalog.contains(id); ++id)
    sieve.store->write({.puts = {sieve.catalog[id]}});
  for (const auto& [table, key] : sieve.garbled)
    found.faults.push_back(fmt::format("entry {} of its {} is garbled", key,
                                       names(table).at(static_cast<std::size_t>(table))));
  found.base = sieve.base;
  found.journal = std::make_unique<Journal>(sieve.store, folder.string());
  const Progress mark = HeadMark::read_any(folder);
  found.acknowledged = mark.head;
  found.has_latest_cursors = sieve.cursor_changes >= mark.cursor_changes;
  return found;
}

}  // namespace recount::journal
