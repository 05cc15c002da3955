#include "engine/capture/recorder/recorder.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include <recount/error.hpp>

#include "engine/capture/recorder/recording.hpp"
#include "engine/capture/recorder/watcher.hpp"

namespace recount::capture {
namespace {

using namespace std::chrono_literals;

// The recorder's event loop. It polls one Watcher for each kind on a single thread, and passes the
// results to the Recording.
class Recorder {
 public:
  Recorder(const Kubectl& kubectl, const RecordOptions& options, const AdapterRegistry& adapters,
           Recording& recording)
      : options_(&options), recording_(&recording), space_(kubectl.space()) {
    for (const ServedKind& kind : options.kinds)
      watchers_.emplace_back(kubectl, kind, adapters, options.hiding);
  }

  std::set<std::string> run() {
    while (lists_.size() < watchers_.size()) {
      if (!await()) return {};
      step();
    }
    if (watchers_.empty())
      throw IoError("there is no kind that may be listed; try one namespace, with -n");
    const auto is_empty = [](const Recording::List& list) { return list.objects.empty(); };
    if (!space_.empty() && std::ranges::all_of(lists_ | std::views::values, is_empty)) {
      options_->warn(
          fmt::format("the namespace {} has none of these objects; is that its name?", space_));
    }
    recording_->begin(take_lists());
    has_begun_ = true;
    options_->inform(fmt::format("recording {}; Ctrl-C stops it", fmt::join(kind_names(), ", ")));
    watch();
    recording_->finish();
    return kind_names();
  }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::set<std::string> kind_names() const {
    std::set<std::string> all;
    for (const Watcher& watcher : watchers_) all.insert(watcher.kind().qualified_plural());
    return all;
  }

  // Waits briefly for output, and returns whether to continue. Ctrl-C also kills every kubectl, so
  // this check must come before their exits are treated as failures.
  [[nodiscard]] bool await() const {
    std::vector<const Subprocess*> processes;
    for (const Watcher& watcher : watchers_) {
      if (watcher.process() != nullptr) processes.push_back(watcher.process());
    }
    Subprocess::await(processes, 50ms);
    return options_->should_continue();
  }

  void watch() {
    constexpr auto commit_interval = 100ms;
    constexpr auto wait_for_other_lists = 5s;
    // Sleep is detected with the wall clock, because the steady clock stops while a laptop is
    // suspended.
    constexpr auto max_sleep = 10s;
    auto committed = Clock::now();
    for (auto last_active = std::chrono::system_clock::now(); await();
         last_active = std::chrono::system_clock::now()) {
      if (std::chrono::system_clock::now() - last_active > max_sleep) restart();
      step();
      if (!lists_.empty() &&
          (in_gap_.empty() || Clock::now() - first_list_time_ > wait_for_other_lists)) {
        options_->inform(
            fmt::format("listed again: {}", fmt::join(lists_ | std::views::keys, ", ")));
        recording_->relist(take_lists());
      }
      if (Clock::now() - committed < commit_interval) continue;
      recording_->commit();
      committed = Clock::now();
      for (const std::string& warning : std::exchange(recording_->stats().warnings, {}))
        options_->warn(warning);
    }
  }

  // Lists are written together. A watcher whose list is waiting to be written is not stepped, so it
  // does not start its watch yet.
  void step() {
    std::erase_if(watchers_, [this](Watcher& watcher) {
      return !lists_.contains(watcher.kind().qualified_plural()) &&
             !handle_update(watcher.kind(), watcher.step());
    });
  }

  std::vector<Recording::List> take_lists() {
    std::vector<Recording::List> lists;
    for (auto& [kind_name, list] : std::exchange(lists_, {})) lists.push_back(std::move(list));
    return lists;
  }

  void restart() {
    options_->warn("the recorder was asleep; that is a gap, and all is listed again");
    lists_.clear();
    for (Watcher& watcher : watchers_) {
      recording_->begin_gap(watcher.kind(), true);
      in_gap_.insert(watcher.kind().qualified_plural());
      watcher.restart();
    }
  }

  // Returns whether to keep recording the kind.
  bool handle_update(const ServedKind& kind, Watcher::Update update) {
    const std::string kind_name = kind.qualified_plural();
    if (update.list) {
      if (lists_.empty()) {
        first_list_time_ = Clock::now();
        for (Watcher& other : watchers_) other.retry_now();
      }
      lists_[kind_name] = {kind, std::move(*update.list)};
      in_gap_.erase(kind_name);
    }
    for (Observation& change : update.changes) recording_->add_change(std::move(change));
    if (!update.failure || !options_->should_continue()) return true;
    recording_->begin_gap(kind);
    if (has_begun_ && !update.is_forbidden) {
      if (in_gap_.insert(kind_name).second)
        options_->warn(fmt::format("a gap in {} begins: {}", kind_name, *update.failure));
      return true;
    }
    const std::string message = fmt::format("{} cannot be {}: {}", kind_name,
                                            has_begun_ ? "watched" : "listed", *update.failure);
    if (!update.is_forbidden || !options_->may_skip_forbidden) throw IoError(message);
    options_->warn(message + "; they are left out");
    return false;
  }

  const RecordOptions* options_;
  Recording* recording_;
  std::string space_;
  std::list<Watcher> watchers_;
  bool has_begun_ = false;
  // The lists that are waiting to be written, by qualified plural.
  std::map<std::string, Recording::List> lists_;
  Clock::time_point first_list_time_;  // when the first of `lists_` arrived
  // The kinds whose watch has failed, and that have not been listed again yet.
  std::set<std::string> in_gap_;
};

}  // namespace

std::set<std::string> record(const Kubectl& kubectl, const RecordOptions& options,
                             const AdapterRegistry& adapters, const Rules& rules,
                             journal::Journal& journal) {
  Recording recording(journal, adapters, rules, kubectl, options.retention,
                      options.kept_observations);
  if (const auto warning = clear_values_warning(journal, options.hiding)) options.warn(*warning);
  return Recorder(kubectl, options, adapters, recording).run();
}

}  // namespace recount::capture
