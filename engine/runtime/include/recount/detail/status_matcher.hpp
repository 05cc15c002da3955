#pragma once

// The GoogleTest plumbing behind <recount/matchers.hpp>. Nothing here is public.

#include <functional>
#include <optional>
#include <ostream>
#include <string>
#include <utility>

#include <gmock/gmock.h>

#include <recount/handle.hpp>

namespace recount::detail {

// These overloads get the status out of whatever is being matched. They return nothing for a
// resource that does not exist.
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

// A matcher that applies a predicate to a status, and prints the whole status on a failure.
class StatusMatcher {
 public:
  using is_gtest_matcher = void;

  StatusMatcher(std::string description, std::function<bool(const Status&)> holds)
      : description_(std::move(description)), holds_(std::move(holds)) {}

  // NOLINTBEGIN(readability-identifier-naming): GoogleTest's names
  bool MatchAndExplain(const auto& subject, std::ostream* explanation) const {
    const std::optional<Status> status = status_in(subject);
    if (explanation != nullptr && status) *explanation << "which is " << *status;
    if (explanation != nullptr && !status) *explanation << "which does not exist";
    return status && holds_(*status);
  }
  void DescribeTo(std::ostream* out) const { *out << description_; }
  void DescribeNegationTo(std::ostream* out) const { *out << "not: " << description_; }
  // NOLINTEND(readability-identifier-naming)

 private:
  std::string description_;
  std::function<bool(const Status&)> holds_;
};

// Describes what is expected of one field, or returns an empty string if the matcher accepts
// anything.
template <class Value>
std::string describe_field(const std::string& subject, const ::testing::Matcher<Value>& matcher) {
  const std::string description = ::testing::DescribeMatcher<Value>(matcher);
  return description == "is anything" ? "" : ", whose " + subject + ' ' + description;
}

}  // namespace recount::detail
