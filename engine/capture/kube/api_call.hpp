#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// One request to an API server, as its own audit log or Google's Cloud Logging records it.
struct ApiCall {
  Json id;
  bool is_complete = false;
  Json received;  // these two are times
  Json completed;
  std::string_view user;

  std::string_view verb;
  std::string_view uri;
  std::string_view group;
  std::string_view plural;
  std::string space;
  std::string name;
  std::string_view subresource;

  std::optional<std::int64_t> code;  // HTTP's
  Json status;
  Json request;
  Json response;
};

[[nodiscard]] bool is_audit_record(Json record);
// It refers to the record.
[[nodiscard]] ApiCall read_api_call(Json record);

}  // namespace recount::capture
