#pragma once

// Finds the name of the cluster that a log service or a log shipper has put on an audit record.

#include <string>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// Returns "FIELD=VALUE", or empty text if the record names no cluster. Only the values of one
// field can be compared, because one field may give a cluster's name and another its id.
[[nodiscard]] std::string cluster_label_of(Json record);

}  // namespace recount::capture
