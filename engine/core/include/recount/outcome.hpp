#pragma once

// The result of sending an event to a resource, or of linking, unlinking or removing the resource.

#include <array>
#include <cstdint>
#include <iosfwd>
#include <string>

#include <recount/error.hpp>
#include <recount/fields.hpp>
#include <recount/sequence.hpp>

namespace recount {

// Says whether a change was applied. A change that is not applied is an ordinary result, not an
// exception. Compare the outcome with a code (`outcome == Outcome::refused`), or call `check()`.
//
// Only an `applied` change alters the resource and adds a record to the journal. The exception is a
// send with an idempotency key, whose outcome is recorded so that a retry can return it.
struct [[nodiscard]] Outcome {
  enum class Code : std::uint8_t {
    applied,    // the change took effect
    unchanged,  // the change was accepted, but left the resource as it was
    refused,    // no row took the event, or a link or a unique index forbids the change
    conflict,   // the resource is not at the version or generation that the sender expected
    gone,       // the resource has been removed
  };
  // These allow `Outcome::applied`. `using enum` would too, but crashes g++ 12 inside a template.
  static constexpr Code applied = Code::applied;
  static constexpr Code unchanged = Code::unchanged;
  static constexpr Code refused = Code::refused;
  static constexpr Code conflict = Code::conflict;
  static constexpr Code gone = Code::gone;

  Code code = applied;
  // An explanation for people. For a refusal, it names the current states and any guards that
  // returned false. For a conflict, it gives the actual and the expected value.
  std::string why;
  // If the change was applied, the sequence number of its record, which is also the resource's new
  // version.
  Sequence sequence{};
  // The idempotency key was known, so this call did nothing, and the rest is the first call's
  // outcome.
  bool is_repeat = false;

  // Whether the code is `applied` or `unchanged`.
  [[nodiscard]] bool accepted() const { return code == applied || code == unchanged; }
  // Throws OutcomeError unless the change was accepted. Inside a batch, that rolls the batch back.
  void check() const;

  bool operator==(Code other) const { return code == other; }
};
constexpr auto names(Outcome::Code /*unused*/) {
  return std::array{"applied", "unchanged", "refused", "conflict", "gone"};
}

// Prints the code, followed by `why` if there is one.
std::ostream& operator<<(std::ostream& out, const Outcome& outcome);

// Thrown for a change that was not accepted, by `Outcome::check` and by calls that cannot return an
// Outcome. The message is the outcome as it prints.
class OutcomeError : public Error {
 public:
  explicit OutcomeError(const Outcome& outcome);

  [[nodiscard]] Outcome::Code code() const { return code_; }

 private:
  Outcome::Code code_;
};

}  // namespace recount
