// Implements `info` from recount/upkeep.hpp.
#include <recount/upkeep.hpp>

#include "engine/core/admin/open_journal.hpp"
#include "engine/core/replay/replay.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/retention.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount {
namespace {

namespace fs = std::filesystem;

JournalInfo::Ruleset describe(Sequence since, const core::Ruleset& ruleset) {
  JournalInfo::Ruleset described{.since = since};
  for (const core::Ruleset::Machine& machine : ruleset.machines)
    described.machines.push_back({machine.name, machine.revision, machine.profiles});
  return described;
}

// Counts the records by type, and collects the first known time and the rulesets.
void scan_records(const journal::Journal& journal, JournalInfo& result) {
  std::array<std::uint64_t, names(RecordType{}).size()> counts{};
  core::for_each_record(journal, [&](const core::Record& record) {
    ++counts.at(static_cast<std::size_t>(record.type));
    if (!result.first_time) result.first_time = record.stamp.known();
    if (record.type == RecordType::ruleset)
      result.rulesets.push_back(
          describe(record.sequence, core::RulesetRecord::decode(record.payload).ruleset));
  });
  for (std::size_t type = 0; type < counts.size(); ++type) {
    if (counts.at(type) > 0) result.records[names(RecordType{}).at(type)] = counts.at(type);
  }
}

}  // namespace

JournalInfo core::describe_journal(const journal::Journal& journal) {
  using journal::Table;
  JournalInfo result{.format = journal.format(),
                     .base = journal.base(),
                     .head = journal.head(),
                     .cursors = journal.cursors()};
  if (result.base != Sequence::none) {
    result.first_time = core::stamp_of(journal, result.base).known();
    result.rulesets.push_back(
        recount::describe(result.base, core::read_header(journal.base_snapshot().bytes).ruleset));
  }
  scan_records(journal, result);

  core::Replay recorded(journal, Rules());
  recorded.seek();
  const core::StateStore& state_store = recorded.state_store();
  if (state_store.time != Time::min()) result.last_time = state_store.time;
  for (const core::Resource* resource : state_store.sorted_by_incarnation())
    ++result.resources[state_store.pool_of(*resource).name()];
  result.bytes_by_part = {
      {"records", journal.bytes_in(Table::packed) + journal.bytes_in(Table::commits)},
      {"index", journal.bytes_in(Table::index)},
      {"snapshots", journal.bytes_in(Table::snapshots)},
      {"attachments", journal.bytes_in(Table::attachments)}};
  return result;
}

JournalInfo info(const fs::path& folder) {
  JournalInfo result =
      core::describe_journal(*journal::Journal::open(folder, journal::Access::read));
  result.has_writer = journal::Journal::has_writer(folder);
  result.bytes = journal::Journal::size_on_disk(folder);
  return result;
}

}  // namespace recount
