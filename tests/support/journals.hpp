#pragma once

// Helpers for tests that need a long journal.

#include <filesystem>
#include <string>

#include <recount/engine.hpp>

#include "engine/core/replay/replay.hpp"
#include "engine/core/storage/snapshot.hpp"
#include "journal/journal.hpp"
#include "tests/support/ledger.hpp"
#include "tests/support/storage.hpp"

namespace recount::test {

inline Rules ledger_rules() { return Rules::of<Ledger, Pool>(); }

// Sends `count` events to the ledger "l", in commits of 100. Creates the ledger if necessary.
inline void add_entries(Engine& engine, std::int64_t count) {
  const auto ledger = engine.ensure<Ledger>("", "l");
  for (std::int64_t next = ledger.data().entries + 1, end = next + count; next < end;) {
    engine.batch([&] {
      for (int left = 100; left > 0 && next < end; --left) ledger.send(Entered{next++}).check();
    });
  }
}

// The digest of the state after the record `sequence`, or at the head by default.
inline std::string digest_at(const std::filesystem::path& folder,
                             Sequence sequence = Sequence::last) {
  const auto journal = journal::Journal::open(folder, journal::Access::read);
  core::Replay replay(*journal, ledger_rules());
  replay.seek(sequence);
  return core::digest(replay.state_store());
}

}  // namespace recount::test
