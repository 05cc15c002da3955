#include "engine/capture/recorder/recorder.hpp"

#include <list>
#include <utility>

#include <fmt/format.h>

#include <recount/error.hpp>

#include "engine/capture/recorder/feed.hpp"
#include "engine/capture/recorder/recording.hpp"

namespace recount::capture {
namespace {

using namespace std::chrono_literals;

class Recorder {
 public:
  Recorder(const Kubectl& kubectl, const RecordOptions& options, Recording& recording)
      : options_(&options), recording_(&recording) {
    for (const ServedKind& kind : options.kinds) unlisted_.emplace_back(kubectl, kind);
  }

  std::set<std::string> run() {
    std::vector<Recording::List> lists;
    while (!unlisted_.empty()) {
      if (!await(unlisted_)) return {};
      for (auto feed = unlisted_.begin(); feed != unlisted_.end();) list_first(feed++, lists);
    }
    if (feeds_.empty())
      throw IoError("there is no kind that may be listed; try one namespace, with -n");
    recording_->begin(std::move(lists));
    std::set<std::string> titles;
    for (const Feed& feed : feeds_) titles.insert(feed.kind().title());
    options_->tell(fmt::format("recording {}; Ctrl-C stops it", fmt::join(titles, ", ")));
    follow();
    recording_->finish();
    return titles;
  }

 private:
  // Ctrl-C ends each kubectl too, so the user is asked before anything is made of that.
  [[nodiscard]] bool await(const std::list<Feed>& feeds) const {
    std::vector<const Subprocess*> processes;
    for (const Feed& feed : feeds) {
      if (feed.process() != nullptr) processes.push_back(feed.process());
    }
    Subprocess::await(processes, 50ms);
    return options_->goes_on();
  }

  void list_first(std::list<Feed>::iterator feed, std::vector<Recording::List>& lists) {
    Feed::News news = feed->step();
    if (news.list) {
      lists.push_back({feed->kind(), std::move(*news.list)});
      feeds_.splice(feeds_.end(), unlisted_, feed);
    } else if (news.failure) {
      const std::string complaint =
          fmt::format("{} cannot be listed: {}", feed->kind().title(), *news.failure);
      if (!options_->may_skip_forbidden || news.failure->find("(Forbidden)") == std::string::npos)
        throw IoError(complaint);
      options_->warn(complaint + "; they are left out");
      unlisted_.erase(feed);
    }
  }

  void follow() {
    constexpr auto commit_interval = 100ms;
    // By the wall clock, since no other counts the time for which a laptop sleeps.
    constexpr auto longest_absence = 10s;
    auto committed = std::chrono::steady_clock::now();
    for (auto left = std::chrono::system_clock::now(); await(feeds_);
         left = std::chrono::system_clock::now()) {
      if (std::chrono::system_clock::now() - left > longest_absence) start_over();
      for (Feed& feed : feeds_) take(feed.kind(), feed.step());
      if (std::chrono::steady_clock::now() - committed < commit_interval) continue;
      recording_->commit();
      committed = std::chrono::steady_clock::now();
      for (const std::string& warning : std::exchange(recording_->tally().warnings, {}))
        options_->warn(warning);
    }
  }

  void start_over() {
    options_->warn("the recorder was asleep; that is a gap, and all is listed again");
    for (Feed& feed : feeds_) {
      recording_->lose(feed.kind(), true);
      feed.start_over();
    }
  }

  void take(const ServedKind& kind, Feed::News news) {
    if (news.list) {
      recording_->list({kind, std::move(*news.list)});
      if (lost_.erase(kind.title()) > 0) options_->tell(kind.title() + " are listed again");
    }
    for (Observation& change : news.changes) recording_->change(std::move(change));
    if (!news.failure || !options_->goes_on()) return;
    recording_->lose(kind);
    if (lost_.insert(kind.title()).second)
      options_->warn(fmt::format("a gap in {} begins: {}", kind.title(), *news.failure));
  }

  const RecordOptions* options_;
  Recording* recording_;
  std::list<Feed> unlisted_;
  std::list<Feed> feeds_;
  std::set<std::string> lost_;
};

}  // namespace

std::set<std::string> record(const Kubectl& kubectl, const RecordOptions& options,
                             const Readings& readings, const Rules& rules,
                             journal::Journal& journal) {
  Recording recording(journal, readings, rules, kubectl, options.retention);
  return Recorder(kubectl, options, recording).run();
}

}  // namespace recount::capture
