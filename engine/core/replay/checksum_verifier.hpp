#pragma once

// Compares the data and timers that a replay computes with the checksums that the journal holds.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <recount/detail/codec.hpp>

#include "engine/core/state/state_store.hpp"
#include "engine/core/storage/frame.hpp"

namespace recount::core {

// Keeps the latest recorded checksum of each machine that the replay runs. Records of format 1 have
// no checksums, so until a machine has had one, nothing is expected of that machine. The same holds
// after a checksum whose value is unknown.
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
  // Like `compare`, for checksums that the caller has computed, one for each of the machines.
  [[nodiscard]] bool is_expected(std::span<const Definition* const> machines,
                                 std::span<const std::uint32_t> checksums);
  // A faster `compare().empty()`.
  [[nodiscard]] bool matches();
  // Leaves the machine out of later comparisons.
  void ignore(const Definition& machine) { expectation_of(&machine).is_ignored = true; }

 private:
  struct Expectation {
    const Definition* machine = nullptr;
    std::optional<std::uint32_t> checksum;
    bool is_ignored = false;

    [[nodiscard]] bool differs_from(std::uint32_t replayed) const {
      return checksum.value_or(replayed) != replayed && machine != nullptr && !is_ignored;
    }
  };

  // A journal may have a checksum after every record, so this is a short list and not a map.
  Expectation& expectation_of(const Definition* machine) {
    for (Expectation& expectation : expected_) {
      if (expectation.machine == machine) [[likely]]
        return expectation;
    }
    return add_expectation(machine);
  }
  [[gnu::noinline]] Expectation& add_expectation(const Definition* machine);

  StateStore* state_store_;
  const Catalog* catalog_;
  bool covers_every_machine_;
  std::vector<Expectation> expected_;
  std::vector<const Resource*> changed_;
  Encoder scratch_;
};

}  // namespace recount::core
