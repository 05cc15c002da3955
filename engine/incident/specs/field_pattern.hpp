#pragma once

// The paths with which a spec names fields, and the texts into which it puts their values.

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "engine/capture/syntax/json.hpp"

namespace recount::incident {

// A value in an object, and its path in the form of a FieldMap.
struct FoundField {
  capture::Json value;
  std::string path;
};

// Where a pattern starts. `item` is the item of a `forEach`, and otherwise the object too.
struct FieldScope {
  FoundField object;
  FoundField item;
};

// Thrown for a malformed pattern or text. The message is the cause.
class PatternError : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

// A path such as "status.conditions[Ready].reason" or "spec.volumes[*].secret". A word in brackets
// is a key, the name or type of a list's item, or an index. "*" stands for every item. A path that
// starts with "$." starts at the object, and any other at the item.
class FieldPattern {
 public:
  // The pattern that finds the item itself.
  FieldPattern() = default;
  // Throws PatternError.
  explicit FieldPattern(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool has_wildcard() const;

  // The fields that are present and not null.
  [[nodiscard]] std::vector<FoundField> find_all(const FieldScope& scope) const;
  // The first of those, or no value.
  [[nodiscard]] FoundField find(const FieldScope& scope) const;

 private:
  void collect(capture::Json value, std::size_t step, std::vector<FoundField>& found) const;

  std::string text_;
  std::vector<std::string> steps_;
  bool starts_at_object_ = false;
};

// Text in which "{path}" stands for a field's value. "{path|text}" gives the text to use if the
// field is absent or empty. The values of several fields, or of a list, are joined with commas.
class FieldText {
 public:
  FieldText() = default;
  // Throws PatternError.
  explicit FieldText(std::string_view text);

  [[nodiscard]] bool empty() const { return parts_.empty(); }
  // The text, if it has no field in it.
  [[nodiscard]] std::optional<std::string> literal() const;
  [[nodiscard]] std::string fill(const FieldScope& scope) const;

 private:
  struct Part {
    std::optional<FieldPattern> field;
    std::string text;
  };

  std::vector<Part> parts_;
};

// Whether an import has replaced the text, or a part of it, because it may be a credential.
[[nodiscard]] bool is_hidden_text(std::string_view text);

}  // namespace recount::incident
