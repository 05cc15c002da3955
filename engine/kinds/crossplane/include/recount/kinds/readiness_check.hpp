#pragma once

// The readiness checks of a composition in Resources mode. A host can use them to compute
// `Composite::Desired::ready`.

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <variant>

#include <recount/status.hpp>

namespace recount::crossplane {

using FieldValue = std::variant<bool, std::int64_t, std::string>;
// A child's fields, by path.
using Fields = std::map<std::string, FieldValue>;

// Always passes.
struct AlwaysReady {};
// Passes if the field exists.
struct NonEmpty {
  std::string path;
};
// Passes if the field exists and has this value. It covers Crossplane's MatchString, MatchInteger,
// MatchTrue and MatchFalse.
struct MatchField {
  std::string path;
  FieldValue value;
};
// Passes if the condition has this status. A missing condition counts as Unknown.
struct MatchCondition {
  std::string type = "Ready";
  Truth status = Truth::yes;
};
using ReadinessCheck = std::variant<AlwaysReady, NonEmpty, MatchField, MatchCondition>;

// Returns whether the child passes all the checks. If there are no checks, returns whether the
// child has Ready=True.
[[nodiscard]] bool is_ready(std::span<const ReadinessCheck> checks, const Fields& fields,
                            const Status& status);

}  // namespace recount::crossplane
