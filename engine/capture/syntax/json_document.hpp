#pragma once

// A parsed JSON document that needs no parser, so that many can wait in a queue.

#include <memory>
#include <string>
#include <string_view>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// It accepts the same text as JsonParser. Its values stay valid when it is moved, and it may be
// passed to another thread.
class JsonDocument {
 public:
  JsonDocument() = default;
  // The text is needed only during the call. It is parsed without a copy if it is from `padded`.
  explicit JsonDocument(const std::string& text);

  // A copy of the text with the spare capacity that the parser needs.
  [[nodiscard]] static std::string padded(std::string_view text);

  // Has no value if the text is not valid JSON or is null. `error` then gives the reason.
  [[nodiscard]] Json root() const { return root_; }
  [[nodiscard]] std::string_view error() const;

 private:
  std::unique_ptr<simdjson::dom::document> document_;
  Json root_;
  simdjson::error_code error_{};
};

}  // namespace recount::capture
