#pragma once

// The interface between a shared journal and the database that holds its log. PostgreSQL implements
// it, and so does a log in memory for tests. docs/journal-format.md describes the protocol.

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <recount/sequence.hpp>
#include <recount/shared_journal.hpp>

namespace recount::journal {

using std::chrono::nanoseconds;

// The version of the log's format that this build writes, and the newest that it reads.
inline constexpr std::uint64_t log_format_version = 1;
// The format of a log that `share` is still filling. Nobody may follow or lead it.
inline constexpr std::uint64_t unfinished_log_format = 0;

// An entry's place in the log. Positions have no gaps. Every log starts with an empty entry at
// `first`.
enum class Position : std::uint64_t { first = 0 };

constexpr Position next(Position position) {
  return Position{static_cast<std::uint64_t>(position) + 1};
}

// Identifies an entry. The sum covers the entry and all the entries before it.
struct EntryId {
  Position position{};
  std::uint64_t sum = 0;

  bool operator==(const EntryId&) const = default;
};

struct StoredEntry {
  EntryId id;
  Sequence head{};  // the last record of this entry or of an earlier entry
  std::uint64_t body_hash = 0;
  std::string body;
};

// Identifies a seed, which is a value that is too large for an entry and is stored in parts.
struct SeedId {
  Epoch epoch = 0;           // of the leader that stored it
  std::uint64_t serial = 0;  // counts that leader's seeds
  Sequence record{};         // The seed holds the state after this record.
  bool is_temporary = false;
  std::uint64_t parts = 0;
  std::uint64_t hash = 0;  // of all the parts together
  // These two are set only in the seed of a base.
  bool has_history = false;  // It also holds the records after the base; see BaseSeed.
  // The latest forget record whose erasure the log has. A cache that lacks it must be filled again.
  Sequence erased_by{};
};

// What the database knows about a journal, besides its entries.
struct JournalRow {
  std::string name;
  std::string identity;  // a random text, which tells journals of the same name apart
  std::uint64_t format = 0;
  Epoch epoch = 0;
  std::string holder;  // the token of the last claim; empty after a handover
  std::string leader;  // the name of the replica that made the last claim
  std::string address;
  nanoseconds lease{};
  std::uint64_t beat = 0;  // grows with each renewal of the lease
  // The time since the last renewal, by the database's clock. No promise depends on it.
  nanoseconds since_beat{};
  Position confirmed{};  // The entries up to here are known to be replicated.
  Position trimmed{};    // The entries before this one may have been deleted.
  std::string seed;      // the encoded SeedId of the base, if the journal has been pruned
  Position last{};
  Sequence head{};

  // A claim that has not been renewed may never have been acknowledged.
  [[nodiscard]] std::optional<LeaderInfo> live_leader() const {
    if (holder.empty() || beat == 0 || since_beat >= lease) return std::nullopt;
    return LeaderInfo{leader, address, epoch};
  }
};

// A journal's row and some of its entries, as they were at one moment.
struct Page {
  JournalRow row;
  std::vector<StoredEntry> entries;
};

// A replica's request to lead.
struct Claim {
  std::string holder;  // a random token, which is new for each claim
  std::string leader;
  std::string address;
  nanoseconds lease{};
};

// The sums of the entry that a leader knows to be its last, and of the entry after it.
struct Renewal {
  std::optional<std::uint64_t> last_sum;
  std::optional<std::uint64_t> next_sum;
};

// The seeds that nothing refers to any more. The conditions stay true for ever, so it is harmless
// if a deposed leader deletes them late.
struct UnusedSeeds {
  Sequence before{};            // all seeds of earlier records
  Sequence temporary_before{};  // temporary seeds of earlier records
  // The seeds of epochs before `epoch` for records after `after`, whose commits never arrived.
  Epoch epoch = 0;
  Sequence after{};
  // The epoch and the serial number of a seed with history, which replaces all the earlier seeds.
  std::pair<Epoch, std::uint64_t> stored_before;
};

// A replica that is running. Members decide only who should lead, and never who may.
struct Member {
  std::string name;
  bool is_warm = false;         // It leads, or could take over without loading the state.
  bool wants_snapshot = false;  // It has other rules, so it needs a recent snapshot to take over.
};

// One connection to the log of one journal. One thread at a time may use it.
//
// Each function is one transaction. A function that writes returns only once its transaction has
// been replicated. Any function may throw Unavailable, and the transaction may then have been
// committed or not, or may still be committed later. The next call connects again.
//
// The functions that take a `holder` change nothing unless that token holds the journal.
class SharedLog {
 public:
  struct Settings {
    // Skips the check that the server syncs and replicates. Without it, `check_server`, `claim` and
    // `renew` throw UnsafeServer for such a server, and `append` returns false.
    bool trusts_server = false;
    bool is_reader = false;  // It never writes, so its session may be read-only.
    nanoseconds timeout = std::chrono::seconds(30);  // how long the database may be silent
    // A write that has waited this long for another connection ends that connection.
    nanoseconds lock_timeout = std::chrono::seconds(1);
  };

  virtual ~SharedLog() = default;

  Settings settings;

  virtual void check_server() = 0;
  // Returns the rows of this journal and of its partitions.
  [[nodiscard]] virtual std::vector<JournalRow> list() = 0;
  // Creates the journal or, if `partitions` is not 0, all of its partitions, whose identities end
  // like their names. If the journal or any partition exists, it only waits until that is
  // replicated.
  virtual void create(std::string_view identity, std::uint32_t partitions) = 0;
  // Creates the journal as unfinished, in the place of any unfinished journal of that name. Returns
  // false if a finished journal has the name.
  [[nodiscard]] virtual bool create_unfinished(std::string_view identity, const Claim& claim) = 0;

  // Returns up to `most_entries` entries, starting at `from`, or fewer if they are large. The entry
  // at `from` has no body. Returns nothing if there is no such journal. The last entry of the log
  // may not have been replicated yet.
  [[nodiscard]] virtual std::optional<Page> read(Position from, std::uint64_t most_entries) = 0;
  [[nodiscard]] virtual std::optional<std::string> read_part(const SeedId& seed,
                                                             std::uint64_t part) = 0;

  // Starts the next epoch, if the epoch, the holder and the beat are still those of `seen`.
  [[nodiscard]] virtual bool claim(const JournalRow& seen, const Claim& claim) = 0;
  // Raises the beat, and confirms the entries up to `last`. Everything that the result shows has
  // been replicated. Returns nothing if the token does not hold the journal.
  [[nodiscard]] virtual std::optional<Renewal> renew(std::string_view holder, std::uint64_t beat,
                                                     Position last) = 0;
  // Confirms the entries up to `last`, and leaves the journal finished and without a holder.
  virtual bool release(std::string_view holder, Position last) = 0;
  // Returns false, and adds nothing, unless the entry before it has the sum `previous_sum`. Throws
  // Unavailable if the position is taken.
  [[nodiscard]] virtual bool append(std::string_view holder, const StoredEntry& entry,
                                    std::uint64_t previous_sum) = 0;
  [[nodiscard]] virtual bool put_part(std::string_view holder, const SeedId& seed,
                                      std::uint64_t part, std::string_view bytes) = 0;
  // Sets the row's `trimmed` and `seed`, unless `trimmed` is already further.
  [[nodiscard]] virtual bool trim(std::string_view holder, Position trimmed,
                                  std::string_view seed) = 0;
  // Deletes some of the entries before the row's `trimmed`, and some of the seeds. Returns false if
  // there was nothing to delete. It commits even then, which proves that the earlier deletions are
  // replicated, and so cannot be undone by a failover.
  [[nodiscard]] virtual bool delete_unused(const UnusedSeeds& seeds) = 0;

  // Lists the replica as a member for that long, and returns the other members. The list is not
  // durable, and needs no journal of this name.
  [[nodiscard]] virtual std::vector<Member> announce(const Member& member,
                                                     nanoseconds duration) = 0;
};

}  // namespace recount::journal
