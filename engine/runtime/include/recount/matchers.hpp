#pragma once

// GoogleTest matchers for the status of a resource. They accept a Handle, a View, a HistoryEntry, a
// Status, or a std::optional of any of these. A failure prints the whole status:
//
//   EXPECT_THAT(volume, IsIn("Online"));
//   EXPECT_THAT(volume, HasCondition("Ready", false, "AttachTimeout"));
//   EXPECT_THAT(pool, HasCount("readyReplicas", testing::Ge(2)));
//
// No matcher matches an empty optional or a removed resource. Matching a Handle reads the resource,
// so it blocks and throws as `Handle::status` does. Any thread may use the matchers.
//
// The test must link GTest::gmock itself.

#include <cstdint>
#include <optional>
#include <string>

#include <gmock/gmock.h>

#include <recount/detail/status_matcher.hpp>
#include <recount/handle.hpp>

namespace recount {

// NOLINTBEGIN(readability-identifier-naming): matchers follow GoogleTest's naming

// Matches if any region of the machine is in that state.
inline detail::StatusMatcher IsIn(const std::string& state) {
  return {"is in " + state, [state](const Status& status) { return status.is_in(state); }};
}

// A plain string, or a matcher such as `testing::HasSubstr("timeout")`.
using TextMatcher = ::testing::Matcher<const std::string&>;

// Matches if the condition is present with that status, and its reason and message match. The
// condition's observed generation is not checked.
inline detail::StatusMatcher HasCondition(const std::string& type, Truth truth,
                                          const TextMatcher& reason = ::testing::_,
                                          const TextMatcher& message = ::testing::_) {
  return {"has " + type + '=' + std::string(name_of(truth)) +
              detail::describe_field("reason", reason) + detail::describe_field("message", message),
          [=](const Status& status) {
            const Condition* found = status.condition(type);
            return found != nullptr && found->status == truth && reason.Matches(found->reason) &&
                   message.Matches(found->message);
          }};
}

// The same, with `true` for `Truth::yes` and `false` for `Truth::no`.
inline detail::StatusMatcher HasCondition(const std::string& type, bool holds,
                                          const TextMatcher& reason = ::testing::_,
                                          const TextMatcher& message = ::testing::_) {
  return HasCondition(type, truth(holds), reason, message);
}

// Matches if the status has no condition of that type.
inline detail::StatusMatcher LacksCondition(const std::string& type) {
  return {"has no " + type,
          [type](const Status& status) { return status.condition(type) == nullptr; }};
}

// Matches if the count is present and matches `value`, which is a number or a matcher.
inline detail::StatusMatcher HasCount(const std::string& name,
                                      const ::testing::Matcher<std::int64_t>& value) {
  return {"has the count " + name + detail::describe_field("value", value),
          [=](const Status& status) {
            const std::optional<std::int64_t> count = status.count(name);
            return count && value.Matches(*count);
          }};
}

// NOLINTEND(readability-identifier-naming)

}  // namespace recount
