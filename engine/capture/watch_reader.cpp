#include "engine/capture/watch_reader.hpp"

#include <ranges>

#include <fmt/core.h>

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
  kind_ = {.group = seen.name.group, .kind = seen.name.kind};
  if (std::pair(seen.version.size(), seen.version) >
      std::pair(newest_version_.size(), newest_version_)) {
    newest_version_ = seen.version;
  }
  seen.source = Source::watch;
  seen.creation = type == "ADDED" && is_untouched(object);
  if (type == "DELETED") {
    seen.form = Form::removal;
    watched_.erase(seen.name);
  } else {
    watched_[seen.name] = {.uid = seen.uid};
  }
  spool_->add(std::move(seen), object);
}

void WatchReader::bookmark(Observation place, Json object) {
  const Json metadata = object["metadata"];
  if (kind_.kind.empty() || !metadata["annotations"]["k8s.io/initial-events-end"]) {
    return tally_->skip("a bookmark");
  }
  place.source = Source::watch;
  place.version = metadata["resourceVersion"].scalar();
  std::erase_if(watched_, [&](const auto& entry) {
    if (!entry.second.in_doubt) return false;
    Observation removal = place;
    removal.form = Form::removal;
    removal.name = entry.first;
    removal.uid = entry.second.uid;
    spool_->add(std::move(removal));
    return true;
  });
  add_for_kind(Form::listed, std::move(place));
}

void WatchReader::error(Observation place, Json status) {
  constexpr std::int64_t expired = 410;
  tally_->warn(fmt::format("{}: the watch failed: {}", place.where(), status["message"].text()));
  if (kind_.kind.empty() || status["code"].integer() != expired) {
    return tally_->skip("a watch's error");
  }
  for (Watched& watched : watched_ | std::views::values) watched.in_doubt = true;
  place.source = Source::watch;
  place.version = newest_version_;
  add_for_kind(Form::gap, std::move(place));
}

void WatchReader::add_for_kind(Form form, Observation place) {
  place.form = form;
  place.name = kind_;
  spool_->add(std::move(place));
}

}  // namespace recount::capture
