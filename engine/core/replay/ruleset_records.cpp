#include "engine/core/replay/ruleset_records.hpp"

#include "engine/core/storage/frame_cursor.hpp"

namespace recount::core {

std::vector<RulesetChange> read_ruleset_records(const journal::Journal& journal,
                                                const Ruleset& before, Sequence after,
                                                Sequence until) {
  std::vector<RulesetChange> changes;
  if (after >= until) return changes;
  // A machine may leave the rules and return at another revision, so remember every machine.
  Ruleset known = before;
  FrameCursor cursor(journal);
  cursor.scan(after + 1, [&](const journal::Frame& frame) {
    for (const Record& record : cursor.records()) {
      if (record.type != RecordType::ruleset || record.sequence <= after || record.sequence > until)
        continue;
      RulesetChange& change =
          changes.emplace_back(record.sequence, RulesetRecord::decode(record.payload));
      const Ruleset& ruleset = change.record.ruleset;
      change.is_rebuild = !change.record.host_rules && !known.agrees_with(ruleset);
      std::erase_if(known.machines, [&](const Ruleset::Machine& machine) {
        return ruleset.find(machine.name) != nullptr;
      });
      known.machines.insert(known.machines.end(), ruleset.machines.begin(), ruleset.machines.end());
    }
    return frame.last() < until;
  });
  return changes;
}

}  // namespace recount::core
