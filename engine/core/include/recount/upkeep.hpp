#pragma once

// Looking after a journal's folder: see docs/durability.md. The first three work beside a writer,
// in its process or another. Machines that the rules lack are taken at their recorded word.

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include <recount/error.hpp>
#include <recount/retention.hpp>
#include <recount/rules.hpp>
#include <recount/sequence.hpp>

namespace recount {

struct JournalInfo {
  struct Machine {
    std::string name;
    std::uint32_t revision = 0;
    std::vector<std::string> profiles;
  };
  struct Ruleset {
    Sequence since{};  // or the base, for the one that was in force there
    std::vector<Machine> machines;
  };

  std::uint64_t format = 0;
  bool has_writer = false;
  Sequence base{};  // the last record that has been pruned
  Sequence head{};
  std::optional<Time> first_time;
  std::optional<Time> last_time;
  std::vector<Ruleset> rulesets;
  std::map<std::string, std::uint64_t> records;    // that are kept, by type
  std::map<std::string, std::uint64_t> resources;  // at the head, by machine
  std::map<std::string, Sequence, std::less<>> cursors;
  std::uint64_t bytes = 0;                             // of the folder's files
  std::map<std::string, std::uint64_t> bytes_by_part;  // estimates
};

[[nodiscard]] JournalInfo info(const std::filesystem::path& folder);

struct Verification {
  struct Fault {
    std::string message;
    std::optional<Sequence> sequence;  // the first record that is bad, if it is of records
    bool is_cached = false;            // it is of a snapshot or an index, and so nothing is lost
  };

  std::vector<Fault> faults;  // the first of each part
  Sequence base{};
  Sequence head{};
  std::uint64_t snapshots = 0;
  std::string digest;                   // empty if the replay did not end
  std::vector<std::string> unverified;  // machines that the rules lack
  // The quick head mark is lost, as a power loss can leave it, so missing records might not show.
  bool is_end_unknown = false;

  [[nodiscard]] bool is_sound() const { return faults.empty(); }
};

// Reads every value, rebuilds each index entry and each snapshot, and replays every record. Damage
// is returned, even if the journal will not open for it.
[[nodiscard]] Verification verify(const std::filesystem::path& folder, const Rules& rules = {});

// Copies what is durable into a new or empty folder, and verifies the copy. That opens as a journal
// only once this has returned. Throws DamageError if it is not sound.
Verification backup(const std::filesystem::path& folder, const std::filesystem::path& into,
                    const Rules& rules = {});

struct Repair {
  struct Loss {
    Sequence first{};
    Sequence last{};
  };

  // The new journal has the state after `base`, and the records from there to `head`.
  Sequence base{};
  Sequence head{};
  std::optional<Time> last_time;
  std::optional<Loss> lost_history;  // what these did is still in the state
  std::optional<Loss> lost_changes;  // these are gone, with all that they did
  bool lost_cursors = false;         // one may be too early, or gone
  bool is_end_unknown = false;       // there may have been later records
  std::vector<std::string> remarks;  // on the damage, and on cursors that had to move

  [[nodiscard]] bool is_whole() const {
    return !lost_history && !lost_changes && !lost_cursors && !is_end_unknown;
  }
};

// Writes the latest state that can be rebuilt, with as much of its history as is unbroken, into a
// new or empty folder. It needs no machine, and changes nothing in the original.
Repair repair(const std::filesystem::path& folder, const std::filesystem::path& into);

struct Pruning {
  Sequence old_base{};
  Sequence base{};  // the same if nothing can go
  std::optional<Time> base_time;
  std::uint64_t bytes = 0;  // about how many go
  std::string held_by;      // why it stops short of what was asked, if it does
};

struct PruneOptions {
  Retention retention;
  std::optional<Sequence> through;  // these records may go too
  bool is_dry_run = false;          // this works beside a writer
  // With the journal's machines, the base is made where it is wanted. Otherwise it is the last
  // snapshot before that.
  Rules rules;
};

// For a journal with no writer. A host that runs has Engine::Options::retention.
Pruning prune(const std::filesystem::path& folder, const PruneOptions& options);

}  // namespace recount
