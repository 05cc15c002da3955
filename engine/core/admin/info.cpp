#include <recount/upkeep.hpp>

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

void survey_records(const journal::Journal& journal, JournalInfo& found) {
  std::array<std::uint64_t, names(RecordType{}).size()> counts{};
  core::for_each_record(journal, [&](const core::Record& record) {
    ++counts.at(static_cast<std::size_t>(record.type));
    if (!found.first_time) found.first_time = record.stamp.known();
    if (record.type == RecordType::ruleset)
      found.rulesets.push_back(describe(record.sequence, decode<core::Ruleset>(record.payload)));
  });
  for (std::size_t type = 0; type < counts.size(); ++type) {
    if (counts.at(type) > 0) found.records[names(RecordType{}).at(type)] = counts.at(type);
  }
}

}  // namespace

JournalInfo info(const fs::path& folder) {
  using journal::Table;
  const auto journal = journal::Journal::open(folder, journal::Access::read);
  JournalInfo found{.format = journal::format_version,
                    .has_writer = journal::Journal::has_writer(folder),
                    .base = journal->base(),
                    .head = journal->head(),
                    .cursors = journal->cursors(),
                    .bytes = journal::Journal::size_on_disk(folder)};
  if (found.base != Sequence::none) {
    found.first_time = core::stamp_of(*journal, found.base).known();
    found.rulesets.push_back(
        describe(found.base, core::ruleset_in(journal->base_snapshot().bytes)));
  }
  survey_records(*journal, found);

  core::Replay recorded(*journal, Rules());
  recorded.seek();
  const core::StateStore& state_store = recorded.state_store();
  if (state_store.time != Time::min()) found.last_time = state_store.time;
  for (const core::Resource* resource : state_store.sorted_by_incarnation())
    ++found.resources[state_store.pool_of(*resource).name()];
  found.bytes_by_part = {
      {"records", journal->bytes_in(Table::packed) + journal->bytes_in(Table::commits)},
      {"index", journal->bytes_in(Table::index)},
      {"snapshots", journal->bytes_in(Table::snapshots)},
      {"attachments", journal->bytes_in(Table::attachments)}};
  return found;
}

}  // namespace recount
