#include <recount/kinds/readiness_check.hpp>

#include <algorithm>

namespace recount::crossplane {
namespace {

struct Checker {
  const Fields& fields;
  const Status& status;

  bool operator()(const AlwaysReady& /*check*/) const { return true; }
  bool operator()(const NonEmpty& check) const { return fields.contains(check.path); }
  bool operator()(const MatchField& check) const {
    const auto found = fields.find(check.path);
    return found != fields.end() && found->second == check.value;
  }
  bool operator()(const MatchCondition& check) const {
    const Condition* found = status.condition(check.type);
    return (found != nullptr ? found->status : Truth::unknown) == check.status;
  }
};

}  // namespace

bool is_ready(std::span<const ReadinessCheck> checks, const Fields& fields, const Status& status) {
  if (checks.empty()) return status.is_true("Ready");
  return std::ranges::all_of(checks, [&](const ReadinessCheck& check) {
    return std::visit(Checker{fields, status}, check);
  });
}

}  // namespace recount::crossplane
