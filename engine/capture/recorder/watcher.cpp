#include "engine/capture/recorder/watcher.hpp"

#include <algorithm>
#include <utility>

#include "engine/capture/kube/object.hpp"
#include "engine/capture/kube/object_observation.hpp"

namespace recount::capture {
namespace {

using namespace std::chrono_literals;

// The server ends a watch after this, so one that goes on much longer is dead.
constexpr std::chrono::seconds watch_length = 5min;
constexpr std::chrono::milliseconds shortest_pause = 250ms;
constexpr std::chrono::milliseconds longest_pause = 8s;

}  // namespace

Watcher::News Watcher::step() {
  News news;
  if (!process_) {
    if (Clock::now() >= started_) request();
    return news;
  }
  const std::optional<bool> succeeded = process_->read();
  const Clock::duration age = Clock::now() - started_;
  const bool was_watching = is_watching();
  if (was_watching) read_changes(news);
  if (was_watching && age > longest_pause) pause_ = {};
  if (!news.failure && succeeded == false) news.failure = Kubectl::complaint_of(*process_);
  if (!succeeded && age > (was_watching ? watch_length : 0s) + Kubectl::patience)
    news.failure = "the cluster does not answer";
  if (succeeded == true && !was_watching) read_page(news);

  news.is_forbidden =
      !has_watched_ && news.failure && news.failure->find("(Forbidden)") != std::string::npos;
  has_watched_ |= was_watching && (succeeded || news.failure);
  if (news.failure) {
    start_over();
    pause_ = std::clamp<Clock::duration>(2 * pause_, shortest_pause, longest_pause);
    started_ = Clock::now() + pause_;
  } else if (succeeded) {
    process_.reset();
    // A server that ends each watch at once must not be asked without a break.
    if (was_watching) started_ += shortest_pause;
  }
  return news;
}

void Watcher::start_over() {
  process_.reset();
  version_.clear();
  next_page_.clear();
  listed_.clear();
}

void Watcher::request() {
  started_ = Clock::now();
  process_ = is_watching()
                 ? kubectl_->get(kind_, {{"watch", "true"},
                                         {"resourceVersion", version_},
                                         {"allowWatchBookmarks", "true"},
                                         {"timeoutSeconds", std::to_string(watch_length.count())}})
                 : kubectl_->get(kind_, {{"limit", "500"}, {"continue", next_page_}});
}

void Watcher::read_page(News& news) {
  const Json page = parser_.parse(process_->out);
  const std::string version = page["metadata"]["resourceVersion"].scalar();
  if (version.empty()) {
    news.failure = "the answer is no list of objects";
    return;
  }
  for (const Json item : page["items"].items()) listed_.push_back(observation_of(item));
  next_page_ = page["metadata"]["continue"].scalar();
  if (!next_page_.empty()) return;
  version_ = version;
  news.list = std::exchange(listed_, {});
}

void Watcher::read_changes(News& news) {
  std::string_view rest = process_->out;
  for (std::size_t end = rest.find('\n'); end < rest.size() && !news.failure;
       rest.remove_prefix(end + 1), end = rest.find('\n')) {
    const Json event = parser_.parse(rest.substr(0, end));
    const std::string_view type = event["type"].text();
    const Json object = event["object"];
    if (type == "ERROR" || !object["metadata"]["resourceVersion"]) {
      news.failure = type == "ERROR" ? object["message"].scalar() : "the answer is no watch event";
      continue;
    }
    version_ = object["metadata"]["resourceVersion"].scalar();
    if (type == "BOOKMARK") continue;
    Observation& change = news.changes.emplace_back(observation_of(object));
    change.is_creation = type == "ADDED";
    if (type == "DELETED") change.form = Form::removal;
  }
  process_->out.erase(0, process_->out.size() - rest.size());
}

Observation Watcher::observation_of(Json object) const {
  Observation seen{.form = Form::object, .source = Source::watch};
  set_identity(seen, group_of(kind_.api_version), kind_.kind, object);
  set_content(seen, object);
  // The items of a list do not say what they are.
  if (object["metadata"] && !object["kind"]) {
    std::string type = R"("apiVersion":)";
    append_quoted(type, kind_.api_version);
    append_quoted(type += R"(,"kind":)", kind_.kind);
    seen.json.insert(1, type + ',');
  }
  return seen;
}

}  // namespace recount::capture
