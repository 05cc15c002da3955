#include "engine/incident/specs/field_check.hpp"

#include <algorithm>
#include <utility>

#include "engine/capture/kube/object.hpp"
#include "engine/capture/redaction/credentials.hpp"

namespace recount::incident {
namespace {

using Result = TestOutcome::Result;

TestOutcome outcome_of(bool holds) { return {holds ? Result::holds : Result::fails}; }

bool has_content(const FoundField& field) {
  const capture::Json value = field.value;
  return !value.scalar().empty() || !value.items().empty() || !value.members().empty();
}

TestOutcome test_words(const FieldTest& test, const FieldScope& scope) {
  std::optional<std::string> hidden;
  const std::vector<FoundField> fields = test.field.find_all(scope);
  if (fields.empty() && test.lists_absence)
    return outcome_of(test.check != FieldTest::Check::none_of);
  for (const FoundField& field : fields) {
    const std::string value = capture::lower_case(field.value.scalar());
    const auto matches = [&](const std::string& word) {
      return test.check == FieldTest::Check::contains ? value.find(word) != std::string::npos
                                                      : value == word;
    };
    if (std::ranges::any_of(test.words, matches))
      return outcome_of(test.check != FieldTest::Check::none_of);
    // A message loses only its credentials, so what remains of it can be searched.
    if (test.check == FieldTest::Check::contains ? value == capture::hidden_marker
                                                 : is_hidden_text(value))
      hidden = field.path;
  }
  return hidden ? TestOutcome{Result::hidden, *hidden}
                : outcome_of(test.check == FieldTest::Check::none_of);
}

TestOutcome compare_fields(const FieldTest& test, const FieldScope& scope) {
  const FoundField left = test.field.find(scope);
  const FoundField right = test.other ? test.other->find(scope) : FoundField();
  const bool is_of_numbers =
      test.check == FieldTest::Check::less_than || test.check == FieldTest::Check::greater_than;
  if (is_of_numbers && left.value.time() && right.value.time()) {
    return outcome_of(test.check == FieldTest::Check::less_than
                          ? left.value.time() < right.value.time()
                          : left.value.time() > right.value.time());
  }
  for (const FoundField* field : {&left, &right}) {
    if (is_hidden_text(field->value.json())) return {Result::hidden, field->path};
    if (is_of_numbers && field->value && !field->value.integer())
      return {Result::not_number, field->path};
  }
  if (!is_of_numbers) {
    // A controller may write as text what the other field holds as a number.
    const auto text_of = [](capture::Json value) {
      return value.is_object() || value.is_array() ? value.json() : value.scalar();
    };
    return outcome_of((text_of(left.value) == text_of(right.value)) ==
                      (test.check == FieldTest::Check::same_as));
  }
  // Kubernetes leaves out a count that is 0.
  const std::int64_t count = left.value.integer().value_or(0);
  const std::int64_t limit = right.value.integer().value_or(test.number);
  return outcome_of(test.check == FieldTest::Check::less_than ? count < limit : count > limit);
}

TestOutcome run_test(const FieldTest& test, const FieldScope& scope) {
  switch (test.check) {
    case FieldTest::Check::one_of:
    case FieldTest::Check::none_of:
    case FieldTest::Check::contains: return test_words(test, scope);
    case FieldTest::Check::present:
    case FieldTest::Check::absent:
      return outcome_of(std::ranges::any_of(test.field.find_all(scope), has_content) ==
                        (test.check == FieldTest::Check::present));
    default: return compare_fields(test, scope);
  }
}

}  // namespace

TestOutcome run_tests(std::span<const FieldTest> tests, const FieldScope& scope) {
  TestOutcome overall;
  for (const FieldTest& test : tests) {
    TestOutcome outcome = run_test(test, scope);
    if (outcome.result == Result::fails) return outcome;
    if (overall.result == Result::holds) overall = std::move(outcome);
  }
  return overall;
}

}  // namespace recount::incident
