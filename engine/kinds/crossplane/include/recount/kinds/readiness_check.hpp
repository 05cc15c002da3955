#pragma once

// The readiness checks of a composition in Resources mode, for `Composite::Desired::ready`.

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

struct AlwaysReady {};
struct NonEmpty {
  std::string path;
};
// Stands for MatchString, MatchInteger, MatchTrue and MatchFalse. A missing field fails it.
struct MatchField {
  std::string path;
  FieldValue value;
};
struct MatchCondition {
  std::string type = "Ready";
  Truth status = Truth::yes;
};
using ReadinessCheck = std::variant<AlwaysReady, NonEmpty, MatchField, MatchCondition>;

// Whether all hold. With none, whether it has Ready=True.
[[nodiscard]] bool is_ready(std::span<const ReadinessCheck> checks, const Fields& fields,
                            const Status& status);

}  // namespace recount::crossplane
