#pragma once

// Detects the format of a capture file, and passes its documents to the reader for that format.

#include <optional>
#include <string>

#include "engine/capture/adapter/kind_adapter.hpp"
#include "engine/capture/formats/crust_gather_reader.hpp"
#include "engine/capture/formats/file_tally.hpp"
#include "engine/capture/formats/log_reader.hpp"
#include "engine/capture/io/pipeline.hpp"
#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// What the files of one import share.
struct Readers {
  const AdapterRegistry* adapters;
  Spool* spool;
  ImportStats* stats;
  LogReader* logs;
  CrustGatherReader* crust_gather;
  Pipeline* pipeline;
};

// Detects the format from the file's content, and adds its observations to the spool. If the file
// is not a capture at all, nothing is added, and the reason is returned. Throws UsageError if the
// file starts as a capture but cannot be read on.
[[nodiscard]] std::optional<Rejection> read_file(Input& input, const std::string& file,
                                                 const Readers& readers);

}  // namespace recount::capture
