#include "engine/capture/formats/watch_reader.hpp"

#include <utility>

#include <fmt/core.h>

#include "engine/capture/kube/resource_version.hpp"

namespace recount::capture {
namespace {

// ADDED also starts a list, where it only means "exists". An object that nothing has reported on or
// changed has no past to hide either way.
bool is_untouched(Json object) {
  return object["metadata"]["generation"].integer().value_or(1) == 1 &&
         !object["status"]["observedGeneration"] && !object["status"]["conditions"];
}

}  // namespace

bool WatchReader::is_event(Json record) {
  return record["type"].is_text() && record["object"].is_object() && !record["metadata"];
}

void WatchReader::change(std::string_view type, Observation seen, Json object) {
  const Name kind{.group = seen.name.group, .kind = seen.name.kind};
  if (std::exchange(kind_, kind) != kind) {
    watched_.clear();
    gap_.reset();
  }
  const auto known = watched_.find(seen.name);
  if (type != "ADDED") {
    // No change is sent before the list is through.
    if (gap_ && gap_->listing && is_older_version(gap_->version, seen.version)) {
      if (known != watched_.end()) known->second.line = seen.line;
      end_list(seen);
    }
    last_change_ = seen.line;
  } else if (!gap_ && known != watched_.end() && known->second.uid == seen.uid &&
             !is_older_version(seen.version, known->second.version)) {
    open_gap(seen, last_change_);  // only a watch that was started again repeats an ADDED
  }
  if (gap_ && type == "ADDED") gap_->listing = true;
  if (is_older_version(newest_version_, seen.version)) newest_version_ = seen.version;

  seen.source = Source::watch;
  seen.is_creation = type == "ADDED" && is_untouched(object);
  if (type == "DELETED") {
    seen.form = Form::removal;
    watched_.erase(seen.name);
  } else {
    watched_[seen.name] = {.uid = seen.uid, .version = seen.version, .line = seen.line};
  }
  spool_->add(std::move(seen), object);
}

void WatchReader::bookmark(Observation place, Json object) {
  tally_->skip("a bookmark");
  place.version = object["metadata"]["resourceVersion"].scalar();
  if (gap_ && object["metadata"]["annotations"]["k8s.io/initial-events-end"]) end_list(place);
}

void WatchReader::error(const Observation& place, Json status) {
  constexpr std::int64_t expired = 410;
  tally_->skip("a watch's error");
  tally_->warn(fmt::format("{}: the watch failed: {}", place.where(), status["message"].text()));
  if (!kind_.kind.empty() && status["code"].integer() == expired) open_gap(place, place.line);
}

void WatchReader::open_gap(const Observation& place, LineNumber line) {
  gap_ = {.line = line, .version = newest_version_};
  add(Form::gap, {.version = newest_version_, .file = place.file, .line = place.line}, kind_);
}

void WatchReader::end_list(const Observation& place) {
  std::erase_if(watched_, [&](const auto& entry) {
    const bool gone = entry.second.line <= gap_->line;
    if (gone) add(Form::removal, place, entry.first, entry.second.uid);
    return gone;
  });
  add(Form::listed, place, kind_);
  gap_.reset();
}

void WatchReader::add(Form form, const Observation& place, const Name& name,
                      const std::string& uid) {
  spool_->add({.form = form,
               .source = Source::watch,
               .name = name,
               .uid = uid,
               .version = place.version,
               .file = place.file,
               .line = place.line});
}

}  // namespace recount::capture
