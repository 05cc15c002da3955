#pragma once

// A replica's copy of a shared journal while the replica does not lead: its cache, and the state in
// memory with which it can take over.

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "engine/core/replay/checksum_verifier.hpp"
#include "engine/core/write/writer.hpp"
#include "journal/shared/follower.hpp"

namespace recount::core {

// One thread at a time may use a Standby. Its functions throw the errors of journal::Follower, and
// DamageError or IoError for the cache. Only after Unavailable can it be used further.
//
// A standby whose rules are the journal's is warm: it replays each commit, and checks the result
// against what the leader recorded. Under other rules it only stores the commits.
class Standby {
 public:
  Standby(const SharedJournal& journal, std::string identity,
          std::shared_ptr<journal::Journal> cache, Rules rules);

  // Checks the log against the cache, and changes nothing.
  void check(journal::SharedLog& log) { follower_.check(log); }
  // Applies the next page of the log. Returns true if the cache then has all that is known to be
  // replicated. For `own_claim`, see `journal::Follower::follow`.
  bool follow(journal::SharedLog& log, std::string_view own_claim = {});
  // Loads the state, or finds out why that is not possible, and prunes the cache like the log. Call
  // it whenever `follow` has returned true. It usually has nothing to do.
  void prepare(journal::SharedLog& log);
  void prune_like_log(journal::SharedLog& log);
  // Checks that the rules also accept the records after the newest snapshot. Call it before a
  // claim.
  void check_latest_records();
  // Remembers that the rules do not accept the journal, until it has changed.
  void note_refusal(std::string message);

  [[nodiscard]] const journal::JournalRow& row() const { return follower_.row(); }
  [[nodiscard]] journal::EntryId last_entry() const { return follower_.state().last; }
  [[nodiscard]] const std::shared_ptr<journal::Journal>& cache() const { return cache_; }
  [[nodiscard]] bool is_warm() const { return replay_ != nullptr; }
  // Whether the journal has a higher revision of a machine than the rules have.
  [[nodiscard]] bool has_older_rules() const { return has_older_rules_; }
  // Why the rules do not accept the journal as it is now, or an empty string.
  [[nodiscard]] std::string refusal() const;
  // The refusal, or why it is not known yet whether the rules accept the journal.
  [[nodiscard]] std::string problem() const;

  // Gives up the state, if it is warm.
  [[nodiscard]] WarmState take_state();

 private:
  // What a decision about the rules was based on.
  struct Basis {
    std::uint64_t rule_changes = 0;
    Sequence snapshot{};
    Sequence head{};  // `none` if the decision does not depend on the records after the snapshot

    bool operator==(const Basis&) const = default;
  };

  [[nodiscard]] Basis basis(bool includes_head) const;
  void advance_state();
  void drop_state();
  void load_state();
  [[nodiscard]] std::string refusal_at_head() const;
  void check_rules();

  std::shared_ptr<journal::Journal> cache_;
  Rules rules_;
  journal::Follower follower_;
  std::optional<std::uint64_t>
      loaded_at_;  // the follower's `rule_changes` at the last `load_state`
  std::unique_ptr<Replay> replay_;
  std::optional<ChecksumVerifier> checksums_;  // of `replay_`
  bool has_older_rules_ = false;
  // For a standby that is not warm: the last snapshot that the rules were checked against, and the
  // record that a snapshot must reach before that check counts.
  std::optional<Sequence> checked_snapshot_;
  std::optional<Sequence> awaited_snapshot_;
  std::string refusal_;
  Basis refused_at_;
};

}  // namespace recount::core
