#pragma once

#include <array>
#include <cstdint>
#include <iosfwd>
#include <string>

#include <recount/error.hpp>
#include <recount/fields.hpp>
#include <recount/sequence.hpp>

namespace recount {

// What became of a send. Only `applied` adds to the journal, unless the send has a key.
struct [[nodiscard]] Outcome {
  enum class Code : std::uint8_t {
    applied,
    unchanged,  // a row took it, and left all as it was
    refused,    // no row took it, or the link would close a cycle
    conflict,   // the resource is not at the version that the sender expected
    gone,       // the resource has been removed
  };
  // Not `using enum`, on which g++ 12 crashes inside a template.
  static constexpr Code applied = Code::applied;
  static constexpr Code unchanged = Code::unchanged;
  static constexpr Code refused = Code::refused;
  static constexpr Code conflict = Code::conflict;
  static constexpr Code gone = Code::gone;

  Code code = applied;
  // Of a refusal, the states that have no row for it or the guards that said no. Of a conflict, the
  // two versions.
  std::string why;
  Sequence sequence{};  // of its record if it applied, which is then the resource's version

  // Whether it applied, or had no need to.
  [[nodiscard]] bool accepted() const { return code == applied || code == unchanged; }
  // Throws OutcomeError unless it was accepted.
  void check() const;

  bool operator==(Code other) const { return code == other; }
};
constexpr auto names(Outcome::Code /*unused*/) {
  return std::array{"applied", "unchanged", "refused", "conflict", "gone"};
}

std::ostream& operator<<(std::ostream& out, const Outcome& outcome);

class OutcomeError : public Error {
 public:
  explicit OutcomeError(const Outcome& outcome);

  [[nodiscard]] Outcome::Code code() const { return code_; }

 private:
  Outcome::Code code_;
};

}  // namespace recount
