recount_library(capture
  SOURCES kube/api_call.cpp io/archive.cpp io/archived_journal.cpp
          formats/audit_reader.cpp io/blocks.cpp kube/bundle.cpp order/time_order.cpp kube/credentials.cpp
          formats/detect_format.cpp kube/fingerprint.cpp io/gunzip.cpp order/object_history.cpp import.cpp io/input.cpp adapter/inventory.cpp
          syntax/json.cpp syntax/json_splitter.cpp formats/log_reader.cpp kube/newest_time.cpp kube/object.cpp order/cluster_identity.cpp
          adapter/kind_adapter.cpp kube/redact.cpp observation_writer.cpp formats/source_reader.cpp io/find_files.cpp order/spool.cpp
          formats/watch_reader.cpp syntax/yaml_converter.cpp syntax/yaml_splitter.cpp
          recorder/watcher.cpp recorder/kubectl.cpp recorder/recorder.cpp recorder/recording.cpp
          recorder/subprocess.cpp
  PUBLIC recount::engine simdjson::simdjson ZLIB::ZLIB
  PRIVATE fmt::fmt PkgConfig::recount_libarchive PkgConfig::recount_libyaml PkgConfig::recount_xxhash)
recount_precompile(recount_capture <fmt/format.h> <simdjson.h>)
