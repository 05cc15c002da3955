#include "engine/core/admin/verify.hpp"

#include <algorithm>
#include <exception>
#include <optional>

#include <fmt/core.h>

#include "engine/core/model/thread_pool.hpp"
#include "engine/core/replay/replay.hpp"
#include "engine/core/replay/replay_verifier.hpp"
#include "engine/core/replay/span_replay.hpp"
#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/frame_cursor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/retention.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {
namespace {

using Fault = recount::Verification::Fault;

// The first snapshot whose statuses are not those that the recorded transitions give.
struct WrongSnapshot {
  Sequence sequence{};
  std::exception_ptr error;  // set if it, or a record before it, cannot be read
};

std::optional<WrongSnapshot> find_wrong_snapshot(const journal::Journal& journal) {
  std::optional<WrongSnapshot> wrong;
  try {
    Replay recorded(journal, Rules());
    const auto check_snapshot = [&](const journal::Snapshot& snapshot) {
      if (wrong || snapshot.sequence <= journal.base()) return;
      try {
        recorded.advance_to(snapshot.sequence);
        const std::optional<StateStore> statuses = try_load_snapshot(snapshot.bytes, Rules());
        if (!statuses || !is_same_state(*statuses, recorded.state_store()))
          wrong = {snapshot.sequence};
      } catch (const DamageError&) {
        wrong = {snapshot.sequence, std::current_exception()};
      }
    };
    journal.read_snapshots(check_snapshot, journal.head());
  } catch (const DamageError&) {
    if (!wrong) wrong = {Sequence::last, std::current_exception()};
  }
  return wrong;
}

// Checks the parts of a journal one after another, and records the first fault in each part.
class JournalVerifier {
 public:
  JournalVerifier(const journal::Journal& journal, const Rules& rules)
      : journal_(&journal),
        rules_(&rules),
        result_{.base = journal.base(), .head = journal.head()} {}

  recount::Verification run() {
    bool are_frames_intact = false;
    // These two read every frame and cannot be partitioned, so they run side by side.
    ThreadPool threads(std::min<std::size_t>(rules_->threads(), 2));
    threads.run([&](std::size_t thread) {
      if (thread == 0) {
        are_frames_intact = check(&JournalVerifier::read_frames, {.sequence = result_.base + 1});
        check(&JournalVerifier::read_attachments, {});
        check(&JournalVerifier::read_attachment_indexes, {.is_cached = true});
      }
      if (thread == threads.size() - 1) wrong_snapshot_ = find_wrong_snapshot(*journal_);
    });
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
    // Two checks may read the same damaged file.
    if (std::ranges::count(result_.faults, fault_.message, &Fault::message) == 0)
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

  void read_attachment_indexes() {
    journal_->read_attachment_indexes([](const auto& /*index*/) { return true; });
  }

  void replay() {
    const ReplayReport replayed = verify_replay(*journal_, *rules_);
    result_.digest = replayed.digest;
    result_.unverified = replayed.unverified;
    result_.unchecked = replayed.unchecked;
    list_erasures();
    const auto first =
        std::ranges::find(replayed.differences, true, &ReplayDifference::nondeterminism);
    if (first == replayed.differences.end()) return;
    add_fault_in_rules(first->sequence,
                       fmt::format("record {} does not replay as it was recorded, in the {} of {}",
                                   number(first->sequence), first->field, to_string(first->name)));
  }

  void list_erasures() {
    const Catalog catalog = read_catalog(*journal_, Rules());
    for (const Erasure* erasure : catalog.erasures()) {
      if (erasure->last <= result_.base) continue;
      const auto& [own, parents] = std::tie(erasure->without_checksums, erasure->not_replayable);
      const auto trusted = parents.empty() ? std::nullopt : journal_->snapshot_from(erasure->last);
      result_.erasures.push_back({.record = erasure->record,
                                  .resources = erasure->resources,
                                  .first = std::max(erasure->first, result_.base + 1),
                                  .last = erasure->last,
                                  .machines_without_checksums = {own.begin(), own.end()},
                                  .trusted_machines = {parents.begin(), parents.end()},
                                  .snapshot = trusted ? trusted->sequence : Sequence::none});
    }
  }

  void add_fault_in_rules(Sequence sequence, const std::string& what) {
    has_fault_in_rules_ = true;
    result_.faults.push_back(
        {.message = fmt::format("{}: {}; the journal is intact, but a machine has changed without "
                                "a new revision, or is not pure",
                                journal_->name(), what),
         .sequence = sequence,
         .is_in_rules = true});
  }

  // Compares each snapshot with the statuses that the recorded transitions give, and with the
  // state that the machines compute, as far as the rules have the machines that took it.
  void rebuild_snapshots() {
    SpanReplay spans(*journal_, *rules_);
    const auto check_snapshot = [&](const journal::Snapshot& snapshot) {
      ++result_.snapshots;
      if (snapshot.sequence <= result_.base) return;
      if (wrong_snapshot_ && wrong_snapshot_->sequence == snapshot.sequence) {
        if (wrong_snapshot_->error) std::rethrow_exception(wrong_snapshot_->error);
        // Only a deploy's snapshot starts a span, and that one cannot be rebuilt.
        spans.advance_to(snapshot.sequence);
        fault_.is_cached = spans.start() != snapshot.sequence || spans.is_rebuilt();
        throw DamageError(
            fmt::format("{}: damaged: the snapshot at record {} differs from the replayed state",
                        journal_->name(), number(snapshot.sequence)));
      }
      if (!has_fault_in_rules_ && !rules_->machines().empty()) compare_data(snapshot, spans);
    };
    journal_->read_snapshots(check_snapshot, result_.head);
    if (wrong_snapshot_ && wrong_snapshot_->error) std::rethrow_exception(wrong_snapshot_->error);
  }

  // Format 1 has no checksums, so there a snapshot is the only record of the data.
  void compare_data(const journal::Snapshot& snapshot, SpanReplay& spans) {
    spans.advance_to(snapshot.sequence);
    const Replay& replay = spans.replay();
    const std::optional<StateStore> loaded = try_load_snapshot(snapshot.bytes, replay.rules());
    if (!loaded || is_same_state(*loaded, replay.state_store())) return;
    add_fault_in_rules(snapshot.sequence,
                       fmt::format("the data or the timers in the snapshot at record {} are not "
                                   "what the records replay to",
                                   number(snapshot.sequence)));
  }

  const journal::Journal* journal_;
  const Rules* rules_;
  recount::Verification result_;
  Fault fault_;  // the fault to report if the current check fails
  std::optional<WrongSnapshot> wrong_snapshot_;
  bool is_index_intact_ = true;
  bool has_fault_in_rules_ = false;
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
