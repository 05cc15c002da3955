#include <recount/outcome.hpp>

#include <ostream>

namespace recount {
namespace {

std::string describe_outcome(const Outcome& outcome) {
  return std::string(name_of(outcome.code)) + (outcome.why.empty() ? "" : ": " + outcome.why);
}

}  // namespace

void Outcome::check() const {
  if (!accepted()) throw OutcomeError(*this);
}

OutcomeError::OutcomeError(const Outcome& outcome)
    : Error(describe_outcome(outcome)), code_(outcome.code) {}

std::ostream& operator<<(std::ostream& out, const Outcome& outcome) {
  return out << describe_outcome(outcome);
}

}  // namespace recount
