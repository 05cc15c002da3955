#include "engine/capture/recorder/watcher.hpp"

#include <algorithm>
#include <utility>

#include "engine/capture/kube/object.hpp"
#include "engine/capture/kube/object_observation.hpp"
#include "engine/capture/redaction/credentials.hpp"

namespace recount::capture {
namespace {

using namespace std::chrono_literals;

// The server is asked to end a watch after this long, so a watch that lasts much longer is dead.
constexpr std::chrono::seconds watch_timeout = 5min;
constexpr std::chrono::milliseconds min_backoff = 250ms;
constexpr std::chrono::milliseconds max_backoff = 8s;

}  // namespace

Watcher::Update Watcher::step() {
  Update update;
  if (!process_) {
    if (Clock::now() >= started_) request();
    return update;
  }
  const std::optional<bool> succeeded = process_->read();
  const Clock::duration age = Clock::now() - started_;
  const bool was_watching = is_watching();
  if (was_watching) read_changes(update);
  if (was_watching && age > max_backoff) backoff_ = {};
  if (!update.failure && succeeded == false) update.failure = Kubectl::error_message(*process_);
  if (!succeeded && age > (was_watching ? watch_timeout : 0s) + Kubectl::request_timeout)
    update.failure = "the cluster does not answer";
  if (succeeded == true && !was_watching) read_page(update);

  update.is_forbidden =
      !has_watched_ && update.failure && update.failure->find("(Forbidden)") != std::string::npos;
  has_watched_ |= was_watching && (succeeded || update.failure);
  if (update.failure) {
    restart();
    backoff_ = std::clamp<Clock::duration>(2 * backoff_, min_backoff, max_backoff);
    started_ = Clock::now() + backoff_;
  } else if (succeeded) {
    process_.reset();
    // Wait between watches, so that a server that ends each watch at once does not cause a busy
    // loop.
    if (was_watching) started_ += min_backoff;
  }
  return update;
}

void Watcher::restart() {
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
                                         {"timeoutSeconds", std::to_string(watch_timeout.count())}})
                 : kubectl_->get(kind_, {{"limit", "500"}, {"continue", next_page_}});
}

void Watcher::read_page(Update& update) {
  const Json page = parser_.parse(process_->out);
  const std::string version = page["metadata"]["resourceVersion"].scalar();
  if (version.empty()) {
    update.failure = "the response is not a list of objects";
    return;
  }
  for (const Json item : page["items"].items()) listed_.push_back(observation_of(item));
  next_page_ = page["metadata"]["continue"].scalar();
  if (!next_page_.empty()) return;
  version_ = version;
  update.list = std::exchange(listed_, {});
}

void Watcher::read_changes(Update& update) {
  std::string_view rest = process_->out;
  for (std::size_t end = rest.find('\n'); end < rest.size() && !update.failure;
       rest.remove_prefix(end + 1), end = rest.find('\n')) {
    const Json event = parser_.parse(rest.substr(0, end));
    const std::string_view type = event["type"].text();
    const Json object = event["object"];
    if (type == "ERROR" || !object["metadata"]["resourceVersion"]) {
      update.failure = type == "ERROR" ? without_credentials(object["message"].scalar())
                                       : "the response is not a watch event";
      continue;
    }
    version_ = object["metadata"]["resourceVersion"].scalar();
    if (type == "BOOKMARK") continue;
    Observation& change = update.changes.emplace_back(observation_of(object));
    change.is_creation = type == "ADDED";
    if (type == "DELETED") change.form = Form::removal;
  }
  process_->out.erase(0, process_->out.size() - rest.size());
}

Observation Watcher::observation_of(Json object) const {
  Observation observation{.form = Form::object, .source = CaptureType::watch};
  set_identity(observation, group_of(kind_.api_version), kind_.kind, object);
  set_content(observation, object, hiding_);
  observation.parts = adapters_->parts_of(observation, object);
  // The items of a list have no apiVersion or kind, so add them to the stored JSON.
  if (object["metadata"] && !object["kind"]) {
    std::string type = R"("apiVersion":)";
    append_quoted(type, kind_.api_version);
    append_quoted(type += R"(,"kind":)", kind_.kind);
    observation.json.insert(1, type + ',');
  }
  return observation;
}

}  // namespace recount::capture
