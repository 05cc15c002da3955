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

class Recorder {
 public:
  Recorder(const Kubectl& kubectl, const RecordOptions& options, Recording& recording)
      : options_(&options), recording_(&recording), space_(kubectl.space()) {
    for (const ServedKind& kind : options.kinds) feeds_.emplace_back(kubectl, kind);
  }

  std::set<std::string> run() {
    while (lists_.size() < feeds_.size()) {
      if (!await()) return {};
      step();
    }
    if (feeds_.empty())
      throw IoError("there is no kind that may be listed; try one namespace, with -n");
    const auto is_empty = [](const Recording::List& list) { return list.objects.empty(); };
    if (!space_.empty() && std::ranges::all_of(lists_ | std::views::values, is_empty)) {
      options_->warn(
          fmt::format("the namespace {} has none of these objects; is that its name?", space_));
    }
    recording_->begin(take_lists());
    has_begun_ = true;
    options_->inform(fmt::format("recording {}; Ctrl-C stops it", fmt::join(titles(), ", ")));
    follow();
    recording_->finish();
    return titles();
  }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] std::set<std::string> titles() const {
    std::set<std::string> all;
    for (const Watcher& feed : feeds_) all.insert(feed.kind().qualified_plural());
    return all;
  }

  // Ctrl-C ends each kubectl too, so the user is asked before anything is made of that.
  [[nodiscard]] bool await() const {
    std::vector<const Subprocess*> processes;
    for (const Watcher& feed : feeds_) {
      if (feed.process() != nullptr) processes.push_back(feed.process());
    }
    Subprocess::await(processes, 50ms);
    return options_->should_continue();
  }

  void follow() {
    constexpr auto commit_interval = 100ms;
    constexpr auto wait_for_other_lists = 5s;
    // By the wall clock, since no other counts the time for which a laptop sleeps.
    constexpr auto longest_absence = 10s;
    auto committed = Clock::now();
    for (auto left = std::chrono::system_clock::now(); await();
         left = std::chrono::system_clock::now()) {
      if (std::chrono::system_clock::now() - left > longest_absence) start_over();
      step();
      if (!lists_.empty() && (lost_.empty() || Clock::now() - listed_ > wait_for_other_lists)) {
        options_->inform(
            fmt::format("listed again: {}", fmt::join(lists_ | std::views::keys, ", ")));
        recording_->relist(take_lists());
      }
      if (Clock::now() - committed < commit_interval) continue;
      recording_->commit();
      committed = Clock::now();
      for (const std::string& warning : std::exchange(recording_->tally().warnings, {}))
        options_->warn(warning);
    }
  }

  // Lists are written together, and until then their feeds do not watch.
  void step() {
    std::erase_if(feeds_, [this](Watcher& feed) {
      return !lists_.contains(feed.kind().qualified_plural()) && !take(feed.kind(), feed.step());
    });
  }

  std::vector<Recording::List> take_lists() {
    std::vector<Recording::List> lists;
    for (auto& [title, list] : std::exchange(lists_, {})) lists.push_back(std::move(list));
    return lists;
  }

  void start_over() {
    options_->warn("the recorder was asleep; that is a gap, and all is listed again");
    lists_.clear();
    for (Watcher& feed : feeds_) {
      recording_->begin_gap(feed.kind(), true);
      lost_.insert(feed.kind().qualified_plural());
      feed.start_over();
    }
  }

  // Returns whether to go on with that kind.
  bool take(const ServedKind& kind, Watcher::News news) {
    const std::string title = kind.qualified_plural();
    if (news.list) {
      if (lists_.empty()) {
        listed_ = Clock::now();
        for (Watcher& other : feeds_) other.hurry();
      }
      lists_[title] = {kind, std::move(*news.list)};
      lost_.erase(title);
    }
    for (Observation& change : news.changes) recording_->add_change(std::move(change));
    if (!news.failure || !options_->should_continue()) return true;
    recording_->begin_gap(kind);
    if (has_begun_ && !news.is_forbidden) {
      if (lost_.insert(title).second)
        options_->warn(fmt::format("a gap in {} begins: {}", title, *news.failure));
      return true;
    }
    const std::string complaint =
        fmt::format("{} cannot be {}: {}", title, has_begun_ ? "watched" : "listed", *news.failure);
    if (!news.is_forbidden || !options_->may_skip_forbidden) throw IoError(complaint);
    options_->warn(complaint + "; they are left out");
    return false;
  }

  const RecordOptions* options_;
  Recording* recording_;
  std::string space_;
  std::list<Watcher> feeds_;
  bool has_begun_ = false;
  std::map<std::string, Recording::List> lists_;  // by title
  Clock::time_point listed_;                      // when the first of them came
  std::set<std::string> lost_;
};

}  // namespace

std::set<std::string> record(const Kubectl& kubectl, const RecordOptions& options,
                             const AdapterRegistry& adapters, const Rules& rules,
                             journal::Journal& journal) {
  Recording recording(journal, adapters, rules, kubectl, options.retention);
  return Recorder(kubectl, options, recording).run();
}

}  // namespace recount::capture
