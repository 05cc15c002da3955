recount_library(capture
  SOURCES api_call.cpp archive.cpp archived_journal.cpp
          audit_reader.cpp blocks.cpp bundle.cpp chronology.cpp credentials.cpp
          file_reader.cpp fingerprint.cpp gunzip.cpp history.cpp import.cpp input.cpp inventory.cpp
          json.cpp json_splitter.cpp log_reader.cpp newest_time.cpp object.cpp origins.cpp
          reading.cpp redact.cpp scribe.cpp source_reader.cpp sources.cpp spool.cpp
          watch_reader.cpp yaml_converter.cpp yaml_splitter.cpp
          recorder/feed.cpp recorder/kubectl.cpp recorder/recorder.cpp recorder/recording.cpp
          recorder/subprocess.cpp
  PUBLIC recount::engine simdjson::simdjson ZLIB::ZLIB
  PRIVATE fmt::fmt PkgConfig::recount_libarchive PkgConfig::recount_libyaml PkgConfig::recount_xxhash)
recount_precompile(recount_capture <fmt/format.h> <simdjson.h>)
