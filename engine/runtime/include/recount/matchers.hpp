#pragma once

// GoogleTest matchers for a Handle, a View, a Status, or an optional one of these. A failure prints
// the whole status:
//
//   EXPECT_THAT(volume, IsIn("Online"));
//   EXPECT_THAT(volume, HasCondition("Ready", false, "AttachTimeout"));
//   EXPECT_THAT(pool, HasCount("readyReplicas", testing::Ge(2)));
//
// The test links GTest::gmock itself.

#include <cstdint>
#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <utility>

#include <gmock/gmock.h>

#include <recount/handle.hpp>

namespace recount {
namespace detail {

inline std::optional<Status> status_in(const Status& status) { return status; }
inline std::optional<Status> status_in(const AnyHandle& handle) {
  return handle.exists() ? std::optional(handle.status()) : std::nullopt;
}
template <class Subject>
  requires requires(Subject subject) { subject.status.states; }
std::optional<Status> status_in(const Subject& subject) {
  return subject.status;
}
template <class Subject>
std::optional<Status> status_in(const std::optional<Subject>& subject) {
  return subject ? status_in(*subject) : std::nullopt;
}

class StatusMatcher {
 public:
  using is_gtest_matcher = void;

  StatusMatcher(std::string wanted, std::function<bool(const Status&)> holds)
      : wanted_(std::move(wanted)), holds_(std::move(holds)) {}

  // NOLINTBEGIN(readability-identifier-naming): GoogleTest's names
  bool MatchAndExplain(const auto& subject, std::ostream* explanation) const {
    const std::optional<Status> status = status_in(subject);
    if (explanation != nullptr && status) *explanation << "which is " << *status;
    if (explanation != nullptr && !status) *explanation << "which does not exist";
    return status && holds_(*status);
  }
  void DescribeTo(std::ostream* out) const { *out << wanted_; }
  void DescribeNegationTo(std::ostream* out) const { *out << "not: " << wanted_; }
  // NOLINTEND(readability-identifier-naming)

 private:
  std::string wanted_;
  std::function<bool(const Status&)> holds_;
};

template <class Value>
std::string clause(const std::string& subject, const ::testing::Matcher<Value>& matcher) {
  const std::string wanted = ::testing::DescribeMatcher<Value>(matcher);
  return wanted == "is anything" ? "" : ", whose " + subject + ' ' + wanted;
}

}  // namespace detail

// NOLINTBEGIN(readability-identifier-naming): they stand among GoogleTest's own

// In any of its regions.
inline detail::StatusMatcher IsIn(const std::string& state) {
  return {"is in " + state, [state](const Status& status) { return status.is_in(state); }};
}

using TextMatcher = ::testing::Matcher<const std::string&>;

inline detail::StatusMatcher HasCondition(const std::string& type, Truth truth,
                                          const TextMatcher& reason = ::testing::_,
                                          const TextMatcher& message = ::testing::_) {
  return {"has " + type + '=' + std::string(name_of(truth)) + detail::clause("reason", reason) +
              detail::clause("message", message),
          [=](const Status& status) {
            const Condition* found = status.condition(type);
            return found != nullptr && found->status == truth && reason.Matches(found->reason) &&
                   message.Matches(found->message);
          }};
}

inline detail::StatusMatcher HasCondition(const std::string& type, bool holds,
                                          const TextMatcher& reason = ::testing::_,
                                          const TextMatcher& message = ::testing::_) {
  return HasCondition(type, truth(holds), reason, message);
}

inline detail::StatusMatcher LacksCondition(const std::string& type) {
  return {"has no " + type,
          [type](const Status& status) { return status.condition(type) == nullptr; }};
}

inline detail::StatusMatcher HasCount(const std::string& name,
                                      const ::testing::Matcher<std::int64_t>& value) {
  return {"has the count " + name + detail::clause("value", value), [=](const Status& status) {
            const std::optional<std::int64_t> count = status.count(name);
            return count && value.Matches(*count);
          }};
}

// NOLINTEND(readability-identifier-naming)

}  // namespace recount
