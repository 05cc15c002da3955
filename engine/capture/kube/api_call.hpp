#pragma once

// Reads the two formats of audit record into one structure.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// One request to an API server, as recorded in the server's own audit log or in Google Cloud
// Logging.
struct ApiCall {
  Json id;
  // Whether this is the record of the request's final stage.
  bool is_complete = false;
  Json received;   // a timestamp
  Json completed;  // a timestamp
  std::string_view user;

  std::string_view verb;
  std::string_view uri;
  std::string_view group;
  std::string_view plural;
  std::string space;
  std::string name;
  std::string_view subresource;

  std::optional<std::int64_t> code;  // the HTTP status code
  Json status;
  Json request;
  Json response;
};

[[nodiscard]] bool is_audit_record(Json record);
// The result points into `record`, and is valid only as long as `record` is.
[[nodiscard]] ApiCall read_api_call(Json record);

}  // namespace recount::capture
