#pragma once

// The last step of an import, which writes the ordered observations through the Pipeline.

#include <cstdint>
#include <functional>

#include "engine/capture/io/pipeline.hpp"
#include "engine/capture/order/time_order.hpp"
#include "engine/core/write/writer.hpp"

namespace recount::capture {

// Any thread may make each of these calls.
struct WriteTarget {
  core::Writer* writer;
  // Writes the records of one observation, whose JSON has been parsed, to `writer`.
  std::function<void(Observation&, Json)> write;
  // Follows each commit, and may run beside `write`. It gets the number of observations up to the
  // end of the commit.
  std::function<void(std::uint64_t)> committed;
};

// Drains `order`, and commits each frame that fills. The caller commits the last frame.
void write_in_order(TimeOrder& order, const WriteTarget& target, Pipeline& pipeline);

}  // namespace recount::capture
