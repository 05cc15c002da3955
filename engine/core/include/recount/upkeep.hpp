#pragma once

// Maintenance operations on a journal's folder: info, verify, backup, restore, repair, prune,
// forget, preview, checkpoint and share. Each is also a `recount` command. See docs/durability.md,
// docs/operating.md and docs/deploying.md.
//
// `info`, `verify`, the backups, `restore` and `preview` only read the journal, so they work while
// a writer has it open, in this process or in another. The others need the writer to be stopped.
//
// Only `preview` and `checkpoint` need the host's machines. Where another function takes Rules, it
// runs a machine again for the records that were written under the same revision of that machine.
// For all other records, the recorded transitions are trusted.
//
// Besides the errors that it lists, every function throws:
// - NotAJournal if `folder` is missing or holds no journal;
// - VersionError if the journal's format is newer than this build;
// - IoError if a file cannot be read or written.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <recount/deploy_report.hpp>
#include <recount/erasure.hpp>
#include <recount/error.hpp>
#include <recount/retention.hpp>
#include <recount/rules.hpp>
#include <recount/sequence.hpp>
#include <recount/shared_journal.hpp>

namespace recount {

// The result of `info`.
struct JournalInfo {
  struct Machine {
    std::string name;
    std::uint32_t revision = 0;
    std::vector<std::string> profiles;
  };
  // The machines that a writer used, from one record until the next ruleset.
  struct Ruleset {
    // The record at which the ruleset took effect, or the base if that record has been pruned.
    Sequence since{};
    std::vector<Machine> machines;
  };

  std::uint64_t format = 0;  // the version of the journal format
  bool has_writer = false;
  Sequence base{};  // the last record that has been pruned, or `none`
  Sequence head{};  // the last record
  // The time span of the journal, from the base if it has one. Empty if no time is known.
  std::optional<Time> first_time;
  std::optional<Time> last_time;
  std::vector<Ruleset> rulesets;                   // oldest first
  std::map<std::string, std::uint64_t> records;    // the number after the base, by record type
  std::map<std::string, std::uint64_t> resources;  // the number at the head, by machine
  // For each named subscriber, the last record that it has acknowledged.
  std::map<std::string, Sequence, std::less<>> cursors;
  std::uint64_t bytes = 0;  // the total size of the folder's files
  // The estimated sizes of "records", "index", "snapshots" and "attachments".
  std::map<std::string, std::uint64_t> bytes_by_part;
  // These two are set only for a shared journal. Its sizes are those of a plain copy.
  std::optional<Epoch> epoch;
  std::optional<LeaderInfo> leader;  // empty if no replica leads
};

// Describes a journal. It reads every record, so its cost grows with the journal's length. Throws
// DamageError if the journal does not open, or if a record is damaged.
[[nodiscard]] JournalInfo info(const std::filesystem::path& folder);

// The result of `verify` and `backup`. If the journal could not be opened, only `faults` is set.
struct Verification {
  struct Fault {
    std::string message;
    std::optional<Sequence> sequence;  // the first bad record, if the fault is in the records
    // The fault is in a snapshot or in the index. Both can be rebuilt, so no data is lost.
    bool is_cached = false;
    // The journal is intact, but a machine in the given rules does not compute what was recorded
    // under its revision. The machine has changed without a new revision, or is not pure.
    bool is_in_rules = false;
  };
  // Records that were written under one ruleset, and the machines that could not be run on them,
  // because the given rules lack those machines or have other revisions of them, or because
  // children of their resources have been forgotten.
  struct Span {
    Sequence first{};
    Sequence last{};
    std::vector<std::string> machines;
    bool is_for_erasure = false;  // The rules have all those machines, so the cause is an erasure.
  };
  // What one call of `forget` has made impossible to check in the records from `first` to `last`.
  struct Erasure {
    Sequence record{};  // the forget record
    std::uint64_t resources = 0;
    Sequence first{};
    Sequence last{};
    // The machines of the forgotten resources. The data of their other resources is compared only
    // with the snapshots, because the checksums of the commits also covered the forgotten data.
    std::vector<std::string> machines_without_checksums;
    // The machines of the ancestors, which cannot be run without the forgotten children. Their
    // recorded transitions are taken on trust, and so is their state in the snapshot at `snapshot`.
    std::vector<std::string> trusted_machines;
    Sequence snapshot{};
  };

  // The first fault in each part: the frames, index, attachments, replay and snapshots.
  std::vector<Fault> faults;
  Sequence base{};              // the last record that has been pruned, or `none`
  Sequence head{};              // the last record
  std::uint64_t snapshots = 0;  // the number of snapshots that were read
  std::string digest;           // of the state at the head; empty if the replay did not finish
  std::vector<std::string> unverified;  // machines in the journal that the rules lack
  // The head mark is lost and the journal was not closed, so the latest records may be missing.
  // That is also the last of the `faults`: such a journal does not open until it has been repaired.
  bool is_end_unknown = false;
  std::vector<Span> unchecked;    // oldest first
  std::vector<Erasure> erasures;  // oldest first, without those whose records have been pruned

  [[nodiscard]] bool is_sound() const { return faults.empty(); }
};

// Checks a whole journal, and changes nothing. It checks every checksum, rebuilds each index entry
// and each snapshot, and replays every record. Pass the host's rules to also check that the
// machines still compute the recorded transitions.
//
// It does not throw DamageError. Damage is returned in `faults`, even if the damage prevents the
// journal from opening.
[[nodiscard]] Verification verify(const std::filesystem::path& folder, const Rules& rules = {});

// Copies the durable contents of a journal into `into`, and verifies the copy under `rules`.
// Returns the verification of the copy. The copy is an ordinary journal, but it can be opened only
// after this function has succeeded.
//
// `into` must be a new or empty folder outside `folder`, or the folder of a backup or repair that
// did not finish. Throws UsageError if `into` is inside `folder` or is already a journal, and
// NotAJournal if `into` holds other files. Throws DamageError if the original cannot be read, or if
// the copy fails verification. A fault with `is_in_rules` is returned, and the copy is kept.
Verification backup(const std::filesystem::path& folder, const std::filesystem::path& into,
                    const Rules& rules = {});

// The result of `incremental_backup` and of `restore`.
struct CopiedRecords {
  Sequence after{};               // The call copied the records after this one.
  Sequence head{};                // the last record of the copy
  std::optional<Time> last_time;  // the time of `head`, if it is known
};

// Adds to the backup in `into` the records that the journal has gained since, all or nothing. It
// does not read the earlier history of either. The backup keeps the history that the journal has
// pruned meanwhile. If `into` is not a journal yet, this is `backup`.
//
// Throws WrongJournal if `into` is not an earlier copy of this journal. Throws PrunedError if the
// journal has pruned records that the backup lacks, and UsageError if the journal has forgotten
// resources that the backup holds. In those cases, take a new backup. Also throws like `backup`.
CopiedRecords incremental_backup(const std::filesystem::path& folder,
                                 const std::filesystem::path& into);

// Copies a backup, or any other journal, into `into` as it was at an earlier time or record. If
// that record is inside a batch, the copy ends before the batch. The copy is verified.
//
// `into` has the same requirements as for `backup`, and the same errors. Throws PrunedError if the
// history starts later, and UsageError if the state at that point depended on a forgotten resource.
CopiedRecords restore(const std::filesystem::path& folder, const std::filesystem::path& into,
                      Time time);
CopiedRecords restore(const std::filesystem::path& folder, const std::filesystem::path& into,
                      Sequence sequence);

// The result of `repair`: what the new journal holds, and what was lost.
struct Repair {
  // The records from `first` to `last`, inclusive.
  struct Loss {
    Sequence first{};
    Sequence last{};
  };

  // The new journal starts from the state after `base`, and has every later record up to `head`.
  Sequence base{};
  Sequence head{};
  std::optional<Time> last_time;  // the time of `head`, if it is known
  // Old records that are missing, as if they had been pruned. The state still has their effects.
  std::optional<Loss> lost_history;
  // The latest records, which are lost together with their effects on the state.
  std::optional<Loss> lost_changes;
  // A change to the cursors was lost, so a cursor may be missing or at an earlier position.
  bool lost_cursors = false;
  // The head mark is lost and the journal was not closed, so there may have been later records.
  bool is_end_unknown = false;
  // Messages that describe the damage, and any cursor that had to be moved.
  std::vector<std::string> remarks;

  // True if nothing was lost.
  [[nodiscard]] bool is_whole() const {
    return !lost_history && !lost_changes && !lost_cursors && !is_end_unknown;
  }
};

// Recovers a damaged journal into `into`, and changes nothing in the original. The new journal has
// the latest state that can be rebuilt, and the longest unbroken history that leads to that state.
// It works even if the original does not open. Check the result for losses before you use the new
// journal.
//
// `into` has the same requirements as for `backup`, and the same errors. Throws JournalInUse if a
// writer has the original open, and DamageError if no state at all can be recovered.
Repair repair(const std::filesystem::path& folder, const std::filesystem::path& into);

// The result of `prune`. After a dry run, it describes what a real run would do.
struct Pruning {
  Sequence old_base{};
  Sequence base{};  // the last pruned record; equal to `old_base` if nothing was pruned
  std::optional<Time> base_time;  // the time of `base`, if the base moved and its time is known
  std::uint64_t bytes = 0;        // an estimate of the space that was freed
  std::string held_by;            // the reason why less was pruned than requested; otherwise empty
};

// What `prune` may delete. If `retention` and `through` are both set, the one that deletes more
// wins.
struct PruneOptions {
  Retention retention;
  std::optional<Sequence> through;  // prune the records up to and including this record
  bool is_dry_run = false;          // change nothing; a dry run works while a writer is running
  // If these rules have the machines that wrote the requested record, at the same revisions,
  // `prune` takes a new snapshot exactly at that record. Otherwise it can prune only up to the last
  // existing snapshot at or before that record.
  Rules rules;
};

// Deletes a journal's oldest records and frees their disk space. A snapshot of the state after the
// last deleted record, called the base, takes their place. Pruning cannot be undone. It never
// deletes a record that a cursor still needs.
//
// When it returns, no file of the journal holds the deleted records. The base still holds the
// idempotency keys that had not expired. If a crash interrupts a prune, call it again.
//
// The journal must have no writer. To prune the journal of a running host, set
// Engine::Options::retention instead.
//
// Throws JournalInUse if a writer has the journal open and this is not a dry run, DamageError if
// the journal is damaged, MachineError if a machine throws during the replay, and OutcomeUnknown if
// a write fails.
Pruning prune(const std::filesystem::path& folder, const PruneOptions& options);

// Like `Engine::forget`, for a host's journal that has no writer. It needs no machines, unless the
// host was killed before it stored a snapshot after the removals. In that case it throws
// VersionError unless `rules` are those that `checkpoint` needs.
//
// Throws UsageError for a capture, which only the command can forget. Otherwise it throws like
// `prune`.
Forgetting forget(const std::filesystem::path& folder, const ForgetOptions& options,
                  const Rules& rules = {});

struct PreviewOptions {
  std::optional<Time> now;  // the time of the deploy; by default, that of the system clock
};

// Says what opening the journal with these rules would change, or why it would be refused. It
// writes nothing. Timers that would fire under the old rules too are not counted. Throws
// DamageError if the journal is damaged.
[[nodiscard]] DeployReport preview(const std::filesystem::path& folder, const Rules& rules,
                                   const PreviewOptions& options = {});

// Replays and verifies the records after the newest snapshot, and stores a snapshot at the last
// record, which it returns. It fires no timer and adds no record. The next build then has nothing
// to replay, so use this when a deploy is refused after the host was killed.
//
// `rules` must have the machines that last wrote the journal. The profiles are taken from the
// journal. Throws VersionError if the machines are other ones, JournalInUse if a writer has the
// journal open, DamageError if the journal is damaged, and OutcomeUnknown if a write fails.
Sequence checkpoint(const std::filesystem::path& folder, const Rules& rules);

// Shared journals. See docs/replication.md. These functions throw Unavailable if the database
// cannot be reached, WrongJournal if it has no such journal, and VersionError for a newer format.

// These five change nothing in the database, and work while a replica leads. Each reads the whole
// log into a temporary file. `backup` makes a plain journal.
[[nodiscard]] JournalInfo info(const SharedJournal& journal);
[[nodiscard]] Verification verify(const SharedJournal& journal, const Rules& rules = {});
Verification backup(const SharedJournal& journal, const std::filesystem::path& into,
                    const Rules& rules = {});
CopiedRecords incremental_backup(const SharedJournal& journal, const std::filesystem::path& into);
[[nodiscard]] DeployReport preview(const SharedJournal& journal, const Rules& rules,
                                   const PreviewOptions& options = {});

struct ShareOptions {
  bool trust_server = false;  // as in Replica::Options
  Rules rules;                // for the verification of `share`, or the checkpoint of `forget`
};

// Forgets resources of a shared journal that has no leader. Throws JournalInUse if a replica leads;
// call `Engine::forget` in that replica instead. Also throws UnsafeServer.
Forgetting forget(const SharedJournal& journal, const ForgetOptions& options,
                  const ShareOptions& access = {});

// Moves the journal in `folder` into a database, with its history, keys, cursors and timers. The
// folder becomes a replica's cache, which an Engine refuses to open. It may also be a cache
// already. Returns the verification of the folder. If the call fails or is interrupted, repeat it;
// no replica uses the shared journal until then.
//
// Throws JournalInUse if the folder has a writer, DamageError if it fails verification,
// UnsafeServer, and WrongJournal if another journal has the name. These errors change nothing.
Verification share(const std::filesystem::path& folder, const SharedJournal& journal,
                   const ShareOptions& options = {});

}  // namespace recount
