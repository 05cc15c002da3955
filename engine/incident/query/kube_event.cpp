#include "engine/incident/query/kube_event.hpp"

#include <fmt/core.h>

#include "engine/capture/kube/object.hpp"

namespace recount::incident {

using capture::first_present;
using capture::Json;

std::string describe_event(Json event) {
  const std::int64_t count = capture::read_count(
      first_present({event["count"], event["series"]["count"], event["deprecatedCount"]}));
  return fmt::format("{} {}{}: {}", event["type"].text(), event["reason"].text(),
                     count > 1 ? fmt::format(" ({} times)", count) : "",
                     first_present({event["message"], event["note"]}).text());
}

}  // namespace recount::incident
