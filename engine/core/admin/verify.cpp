#include "engine/core/admin/verify.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/replay/replay.hpp"
#include "engine/core/replay/replay_verifier.hpp"
#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/retention.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {
namespace {

using Fault = recount::Verification::Fault;

// Checks the parts of a journal one after another, and records the first fault in each part.
class JournalVerifier {
 public:
  JournalVerifier(const journal::Journal& journal, const Rules& rules)
      : journal_(&journal),
        rules_(&rules),
        result_{.base = journal.base(), .head = journal.head()} {}

  recount::Verification run() {
    const bool are_frames_intact =
        check(&JournalVerifier::read_frames, {.sequence = result_.base + 1});
    check(&JournalVerifier::read_attachments, {});
    if (are_frames_intact && check(&JournalVerifier::replay, {}))
      check(&JournalVerifier::rebuild_snapshots, {.is_cached = true});
    return std::move(result_);
  }

 private:
  // Runs one check. If the check throws DamageError, this records `fault` with the error's message,
  // and returns false.
  bool check(void (JournalVerifier::*part)(), Fault fault) try {
    fault_ = std::move(fault);
    (this->*part)();
    return true;
  } catch (const DamageError& error) {
    fault_.message = error.what();
    result_.faults.push_back(fault_);
    return false;
  }

  void read_frames() {
    const Catalog catalog = read_catalog(*journal_, Rules());
    StringPool strings;
    FrameCursor cursor(*journal_, catalog, strings);
    std::vector<Transition> transitions;
    cursor.scan(Sequence::none, [&](const journal::Frame& frame) {
      strings = StringPool();
      IndexBuilder index;
      while (!cursor.at_end()) {
        const Record& record = cursor.next(transitions);
        index.add(record, transitions);
      }
      if (frame.last() <= journal_->packed() && is_index_intact_)
        compare_index(frame.first, index.take());
      fault_.sequence = frame.last() + 1;
      return true;
    });
  }

  // A bad index entry loses no data, so it is recorded as a separate fault, and the check of the
  // frames continues.
  void compare_index(Sequence first, const std::string& rebuilt) try {
    bool is_same = false;
    journal_->read_index(first, [&](Sequence key, std::string_view entry) {
      is_same = key == first && entry == rebuilt;
      return false;
    });
    if (!is_same)
      throw_damaged(*journal_, first, DamageError("its index entry is missing or wrong"));
  } catch (const DamageError& error) {
    is_index_intact_ = false;
    result_.faults.push_back({.message = error.what(), .is_cached = true});
  }

  void read_attachments() {
    journal_->read_attachments(Sequence::none, [](auto... /*unused*/) { return true; });
  }

  void replay() {
    const ReplayReport replayed = verify_replay(*journal_, *rules_);
    result_.digest = replayed.digest;
    result_.unverified = replayed.unverified;
    const auto first =
        std::ranges::find(replayed.differences, true, &ReplayDifference::nondeterminism);
    if (first == replayed.differences.end()) return;
    fault_.sequence = first->sequence;
    throw DamageError(fmt::format(
        "{}: record {} does not replay as it was recorded, in the {} of {}", journal_->name(),
        number(first->sequence), first->field, to_string(first->name)));
  }

  // Compares each snapshot with the state that a replay reaches. A snapshot that was taken under
  // other rules is compared with a replay of the recorded transitions instead.
  void rebuild_snapshots() {
    Replay with_rules(*journal_, *rules_);
    Replay recorded(*journal_, Rules());
    journal_->read_snapshots(
        [&](const journal::Snapshot& snapshot) {
          ++result_.snapshots;
          if (snapshot.sequence <= result_.base) return;
          std::optional<StateStore> loaded = try_load_snapshot(snapshot.bytes, *rules_);
          Replay& replay = loaded ? with_rules : recorded;
          if (!loaded) loaded = try_load_snapshot(snapshot.bytes, Rules());
          replay.advance_to(snapshot.sequence);
          if (loaded && is_same_state(*loaded, replay.state_store())) return;
          throw DamageError(
              fmt::format("{}: damaged: the snapshot at record {} differs from the replayed state",
                          journal_->name(), number(snapshot.sequence)));
        },
        result_.head);
  }

  const journal::Journal* journal_;
  const Rules* rules_;
  recount::Verification result_;
  Fault fault_;  // the fault to report if the current check fails
  bool is_index_intact_ = true;
};

}  // namespace

recount::Verification verify_journal(const journal::Journal& journal, const Rules& rules) {
  return JournalVerifier(journal, rules).run();
}

}  // namespace recount::core

namespace recount {

Verification verify(const std::filesystem::path& folder, const Rules& rules) try {
  const auto journal = journal::Journal::open_to_verify(folder);
  Verification verification = core::verify_journal(*journal, rules);
  try {
    journal->check_end_known();
  } catch (const DamageError& error) {
    verification.is_end_unknown = true;
    verification.faults.push_back({.message = error.what()});
  }
  return verification;
} catch (const DamageError& error) {
  return {.faults = {{.message = error.what()}}};
}

}  // namespace recount
