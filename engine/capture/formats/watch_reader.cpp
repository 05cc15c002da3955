#include "engine/capture/formats/watch_reader.hpp"

#include <utility>

#include <fmt/core.h>

#include "engine/capture/kube/resource_version.hpp"
#include "engine/capture/redaction/credentials.hpp"

namespace recount::capture {
namespace {

// Whether an ADDED event can be treated as the object's creation. A watch also sends ADDED for each
// existing object when it starts. If the object has never been changed or given a status, the
// difference does not matter, because it has no history that could be missing.
bool looks_new(Json object) {
  return object["metadata"]["generation"].integer().value_or(1) == 1 &&
         !object["status"]["observedGeneration"] && !object["status"]["conditions"];
}

}  // namespace

bool WatchReader::is_event(Json record) {
  return record["type"].is_text() && record["object"].is_object() && !record["metadata"];
}

void WatchReader::change(std::string_view type, Observation observation, Json object) {
  const Name kind{.group = observation.name.group, .kind = observation.name.kind};
  if (std::exchange(kind_, kind) != kind) {
    watched_.clear();
    gap_.reset();
  }
  const auto known = watched_.find(observation.name);
  if (type != "ADDED") {
    // The server sends no change until the list is complete, so a newer change ends the list.
    if (gap_ && gap_->listing && is_older_version(gap_->version, observation.version)) {
      if (known != watched_.end()) known->second.line = observation.line;
      end_list(observation);
    }
    last_change_ = observation.line;
  } else if (!gap_ && known != watched_.end() && known->second.uid == observation.uid &&
             !is_older_version(observation.version, known->second.version)) {
    open_gap(observation, last_change_);  // only a restarted watch repeats an ADDED
  }
  if (gap_ && type == "ADDED") gap_->listing = true;
  if (is_older_version(newest_version_, observation.version)) newest_version_ = observation.version;

  observation.source = CaptureType::watch;
  observation.is_creation = type == "ADDED" && looks_new(object);
  if (type == "DELETED") {
    observation.form = Form::removal;
    watched_.erase(observation.name);
  } else {
    watched_[observation.name] = {
        .uid = observation.uid, .version = observation.version, .line = observation.line};
  }
  spool_->add(std::move(observation), object);
}

void WatchReader::bookmark(Observation location, Json object) {
  stats_->skip("a bookmark");
  location.version = object["metadata"]["resourceVersion"].scalar();
  if (gap_ && object["metadata"]["annotations"]["k8s.io/initial-events-end"]) end_list(location);
}

void WatchReader::error(const Observation& location, Json status) {
  constexpr std::int64_t expired = 410;
  stats_->skip("a watch's error");
  stats_->warn(fmt::format("{}: the watch failed: {}", location.where(),
                           without_credentials(status["message"].text())));
  if (!kind_.kind.empty() && status["code"].integer() == expired) open_gap(location, location.line);
}

void WatchReader::open_gap(const Observation& location, LineNumber line) {
  gap_ = {.line = line, .version = newest_version_};
  add(Form::gap, {.version = newest_version_, .file = location.file, .line = location.line}, kind_);
}

void WatchReader::end_list(const Observation& location) {
  std::erase_if(watched_, [&](const auto& entry) {
    const bool gone = entry.second.line <= gap_->line;
    if (gone) add(Form::removal, location, entry.first, entry.second.uid);
    return gone;
  });
  add(Form::listed, location, kind_);
  gap_.reset();
}

void WatchReader::add(Form form, const Observation& location, const Name& name,
                      const std::string& uid) {
  spool_->add({.form = form,
               .source = CaptureType::watch,
               .name = name,
               .uid = uid,
               .version = location.version,
               .file = location.file,
               .line = location.line});
}

}  // namespace recount::capture
