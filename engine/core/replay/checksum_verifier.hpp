#pragma once

// Compares the data and timers that a replay computes with the checksums that the journal holds.

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "engine/core/state/state_store.hpp"
#include "engine/core/storage/frame.hpp"

namespace recount::core {

// Keeps the latest recorded checksum of each machine that the replay runs. Records of format 1 have
// no checksums, so until a machine has had one, nothing is expected of that machine.
class ChecksumVerifier {
 public:
  struct Mismatch {
    const Definition* machine = nullptr;
    // The machine's resources that have changed since the last comparison. One of them is wrong.
    std::vector<const Resource*> suspects;
    std::uint32_t recorded = 0;
    std::uint32_t replayed = 0;
  };

  // Starts from the current state, which is taken to be right. Both arguments must outlive the
  // verifier, and the state must not be replaced meanwhile.
  ChecksumVerifier(StateStore& state_store, const Catalog& catalog);

  // Takes note of the checksums that follow a record. It hashes nothing.
  void expect(std::span<const FrameChecksum> checksums);
  // Call it only after a record that has checksums, or at the end of a commit.
  [[nodiscard]] std::vector<Mismatch> compare();
  // Leaves the machine out of later comparisons.
  void ignore(const Definition& machine) { ignored_.insert(&machine); }

 private:
  StateStore* state_store_;
  const Catalog* catalog_;
  bool covers_every_machine_;
  std::map<const Definition*, std::uint32_t> expected_;
  std::set<const Definition*> ignored_;
  std::vector<const Resource*> changed_;
};

}  // namespace recount::core
