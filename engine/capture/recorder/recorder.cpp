#include "engine/capture/recorder/recorder.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include <recount/error.hpp>

#include "engine/capture/recorder/discoverer.hpp"
#include "engine/capture/recorder/recorded_kind.hpp"
#include "engine/capture/recorder/server_monitor.hpp"

namespace recount::capture {
namespace {

using namespace std::chrono_literals;

// The recorder's event loop. On a single thread, it polls one RecordedKind for each kind, the
// ServerMonitor, and the discovery of new kinds.
//
// A list or a watch starts only after a fresh probe has shown that the server still belongs to the
// same cluster. So during an outage the server gets one request at a time, and not one for each
// kind.
class Recorder {
 public:
  Recorder(const ClusterAccess& access, const RecordOptions& options, Recording& recording)
      : access_(access),
        options_(&options),
        recording_(&recording),
        log_(options),
        chosen_(options.choice.apply(options.discovery)),
        monitor_(*access.kubectl, chosen_.kinds, recording.now()) {
    for (const ServedKind& kind : chosen_.kinds) add_kind(kind);
  }

  std::set<std::string> run() {
    while (!is_ready_to_begin()) {
      if (!await()) return {};
      step();
    }
    begin();
    watch();
    if (monitor_.is_slow_to_answer()) begin_outage("the cluster does not answer");
    for (RecordedKind& kind : kinds()) {
      if (kind.has_lost_track()) kind.begin_gap(recording_->now(), "its watch has not resumed");
    }
    check_silent_watches();
    finish();
    return recorded_;
  }

 private:
  using Kinds = std::map<std::string, RecordedKind>;  // by qualified plural

  [[nodiscard]] std::ranges::values_view<std::ranges::ref_view<Kinds>> kinds() {
    return std::views::values(kinds_);
  }
  [[nodiscard]] const Kubectl& kubectl() const { return *access_.kubectl; }

  void add_kind(const ServedKind& kind) {
    kinds_.try_emplace(kind.qualified_plural(), access_, kind, *options_, *recording_, log_);
  }

  void check_silent_watches() {
    for (RecordedKind& kind : kinds()) kind.begin_last_check();
    // The kubectl processes share the CPU while they start, so at worst they start one by one.
    const Duration to_start = std::ssize(kinds_) * std::min<Duration>(monitor_.latency(), 500ms);
    const auto deadline = SteadyClock::now() + 3s + 2 * monitor_.latency() + to_start;
    for (;; Subprocess::await({}, 20ms)) {
      bool goes_on = false;
      for (RecordedKind& kind : kinds())
        goes_on |= kind.step_last_check(SteadyClock::now() > deadline);
      if (!goes_on) return;
    }
  }

  void finish() {
    log_.flush();
    recording_->finish();
  }

  // Waits briefly for output, and returns whether to continue. Ctrl-C also kills kubectl, so
  // this check must come before their exits are treated as failures.
  [[nodiscard]] bool await() {
    std::vector<const Subprocess*> processes;
    if (discoverer_) processes = discoverer_->processes();
    processes.push_back(monitor_.process());
    for (const RecordedKind& kind : kinds()) processes.push_back(kind.watcher().process());
    Subprocess::await(processes, 50ms);
    return options_->should_continue();
  }

  // A list that has stalled is not waited for, unless there is no other list.
  [[nodiscard]] bool is_ready_to_begin() {
    const bool has_list = std::ranges::any_of(kinds(), &RecordedKind::has_list);
    return std::ranges::all_of(kinds(), [&](const RecordedKind& kind) {
      const Subprocess* process = kind.watcher().process();
      return kind.has_list() || kind.failure() ||
             (has_list && process != nullptr && process->silence() > kubectl().at_most_timeout(8s));
    });
  }

  void begin() {
    std::vector<KindList> lists = take_lists();
    std::vector<UnlistedKind> unlisted;
    for (RecordedKind& kind : kinds()) {
      if (!kind.was_listed() && kind.mark_unlisted()) unlisted.push_back(unlisted_kind_of(kind));
    }
    for (const std::string& group : chosen_.broken_groups)
      unlisted.push_back(UnlistedKind::of_broken_group(group));
    if (lists.empty()) throw_nothing_listed(unlisted, kubectl().space());
    std::ranges::for_each(unlisted, std::bind_front(&Recorder::warn_of_unlisted, this));
    const auto is_empty = [](const KindList& list) { return list.objects.empty(); };
    if (!kubectl().space().empty() && std::ranges::all_of(lists, is_empty)) {
      options_->warn(fmt::format("the namespace {} has none of these objects; is that its name?",
                                 kubectl().space()));
    }
    recording_->begin(std::move(lists), unlisted, options_->discovery);
    has_begun_ = true;
    first_kinds_ = recorded_;
    schedule_discovery({});
    pass_on_warnings();
    options_->inform(fmt::format("recording {}; Ctrl-C stops it", fmt::join(recorded_, ", ")));
  }

  static UnlistedKind unlisted_kind_of(const RecordedKind& kind) {
    return kind.failure() ? UnlistedKind::of(kind.kind(), *kind.failure())
                          : UnlistedKind::without_answer(kind.kind());
  }

  void warn_of_unlisted(const UnlistedKind& kind) const {
    options_->warn(fmt::format("{} cannot be listed: {}; they are left out until a retry succeeds",
                               kind.label, kind.failure.message));
  }

  void pass_on_warnings() {
    for (const std::string& warning : std::exchange(recording_->stats().warnings, {}))
      options_->warn(warning);
  }

  void watch() {
    constexpr auto commit_interval = 100ms;
    // Sleep is detected with the wall clock, because the steady clock stops while a laptop is
    // suspended.
    constexpr auto max_sleep = 10s;
    auto committed = SteadyClock::now();
    for (auto last_active = std::chrono::system_clock::now(); await();
         last_active = std::chrono::system_clock::now()) {
      if (std::chrono::system_clock::now() - last_active > max_sleep) {
        monitor_.begin_outage();
        begin_outage("the recorder was asleep");
      }
      step();
      step_discovery();
      write_lists();
      log_.step();
      if (SteadyClock::now() - committed < commit_interval) continue;
      recording_->commit(monitor_.is_in_outage() ? Time::max() : monitor_.last_sign_of_life());
      committed = SteadyClock::now();
      pass_on_warnings();
    }
  }

  void step() {
    // Enough for a probe, a watch that is refused, another probe and a list.
    const Duration max_interruption = 6s + 6 * monitor_.latency();
    for (RecordedKind& kind : kinds()) {
      const bool was_in_gap = kind.is_in_gap();
      if (kind.step(max_interruption)) monitor_.note_sign_of_life(recording_->now());
      if (was_in_gap && !kind.is_in_gap())
        log_.end(kind.kind().qualified_plural(), "watching again");
      if (kind.failure()) handle_failure(kind, *kind.failure());
      // No request can start before the outage is over.
      if (monitor_.is_in_outage() && kind.watcher().process() == nullptr)
        kind.begin_gap(recording_->now(), "the cluster does not answer");
    }
    const bool is_answer_wanted =
        is_discovery_due() || std::ranges::any_of(kinds(), [](const RecordedKind& kind) {
          return !kind.has_list() && kind.watcher().is_due(SteadyClock::now());
        });
    const ServerMonitor::Update update = monitor_.step(is_answer_wanted, recording_->now());
    if (update.answer) handle_answer(*update.answer);
    if (update.lasting_outage && options_->should_continue())
      log_.note_cause(update.lasting_outage->message);
    if (!update.outage || !options_->should_continue()) return;
    if (!has_begun_) throw IoError("the cluster cannot be read: " + update.outage->message);
    begin_outage(update.outage->message);
    log_.note_cause(update.outage->message);
  }

  void handle_failure(RecordedKind& kind, const RequestFailure& failure) {
    const std::string name = kind.kind().qualified_plural();
    if (failure.type == RequestFailure::Type::forbidden && options_->choice.is_explicit &&
        (!has_begun_ || (first_kinds_.contains(name) && !kind.was_watched() && !had_outage_))) {
      if (has_begun_) finish();
      throw IoError(fmt::format("{} cannot be {}: {}", name, has_begun_ ? "watched" : "listed",
                                failure.message));
    }
    if (kind.was_listed()) return handle_later_failure(kind, failure);
    if (!has_begun_ || !kind.mark_unlisted()) return;
    const UnlistedKind unlisted = unlisted_kind_of(kind);
    warn_of_unlisted(unlisted);
    recording_->begin_gap(unlisted);
  }

  // Handles the failure of a kind that has been listed.
  void handle_later_failure(RecordedKind& kind, const RequestFailure& failure) {
    using enum RequestFailure::Type;
    if (failure.type == not_found && !kind.is_in_gap() && !discoverer_) next_discovery_ = {};
    if (!kind.is_in_gap() || !failure.is_response() || failure.type == expired) return;
    kind.explain_gap(UnlistedKind::of(kind.kind(), failure).cause());
    log_.note_cause(failure.message);
  }

  void begin_outage(const std::string& cause) {
    had_outage_ = true;
    for (RecordedKind& kind : kinds()) {
      // Writing a list would end the gap, and its changes may be old by now.
      if (kind.has_list()) kind.list_again();
      kind.begin_gap(monitor_.last_sign_of_life(), cause);
      kind.watcher().note_outage();
    }
  }

  void handle_answer(const ServerMonitor::Answer& answer) {
    check_cluster(answer);
    for (RecordedKind& kind : kinds()) {
      if (answer.ends_outage) kind.watcher().end_outage();
      if (!kind.has_list() && kind.watcher().is_due(answer.asked))
        kind.watcher().start(monitor_.latency());
    }
    if (!is_discovery_due()) return;
    discoverer_ = std::make_unique<Discoverer>(kubectl());
    next_discovery_ = SteadyClock::now();
  }

  void check_cluster(const ServerMonitor::Answer& answer) try {
    const bool was_interrupted =
        answer.ends_outage || std::ranges::all_of(kinds(), [](const RecordedKind& kind) {
          return !kind.was_listed() || kind.has_lost_track();
        });
    if (recording_->check_cluster(answer.identity, was_interrupted)) return;
    for (RecordedKind& kind : kinds()) {
      kind.begin_gap(recording_->now(), "the cluster's history does not follow from the recording");
      kind.list_again();
    }
  } catch (const UsageError&) {
    if (!has_begun_) throw;
    begin_outage("another cluster answers");
    finish();
    throw;
  }

  std::vector<KindList> take_lists() {
    std::vector<KindList> lists;
    for (RecordedKind& kind : kinds()) {
      if (std::optional<KindList> list = kind.take_list()) {
        recorded_.insert(kind.kind().qualified_plural());
        lists.push_back(std::move(*list));
      }
    }
    return lists;
  }

  // Lists are written together, so that an owner and its children change at the same moment.
  void write_lists() {
    constexpr auto wait_for_other_lists = 5s;
    if (std::ranges::none_of(kinds(), &RecordedKind::has_list)) {
      last_without_lists_ = SteadyClock::now();
      return;
    }
    if (std::ranges::any_of(kinds(), &RecordedKind::may_bring_list) &&
        SteadyClock::now() - last_without_lists_ < wait_for_other_lists)
      return;
    std::vector<std::string> added;
    for (const auto& [name, kind] : kinds_) {
      if (!kind.has_list() || (!kind.is_in_gap() && kind.was_listed())) continue;
      if (recorded_.contains(name)) {
        log_.end(name, "listed again");
      } else {
        added.push_back(name);
      }
    }
    recording_->relist(take_lists());
    if (!added.empty()) options_->inform(fmt::format("also recording {}", fmt::join(added, ", ")));
  }

  [[nodiscard]] bool is_discovery_due() const {
    return has_begun_ && !discoverer_ && SteadyClock::now() > next_discovery_;
  }

  // A cluster that is slow to say which kinds it has, or has very many, is asked less often.
  void schedule_discovery(Duration last_took) {
    next_discovery_ = SteadyClock::now() +
                      kubectl().at_most_timeout(std::clamp<Duration>(20 * last_took, 10s, 1min));
  }

  void step_discovery() {
    if (!discoverer_ || !discoverer_->step()) return;
    const std::unique_ptr<Discoverer> finished = std::move(discoverer_);
    schedule_discovery(SteadyClock::now() - next_discovery_);
    if (finished->failure()) return;
    drop_removed_kinds(finished->result());
    chosen_ = options_->choice.apply(finished->result());
    for (const ServedKind& kind : chosen_.kinds) add_kind(kind);
    recording_->end_gaps_of_other_groups(chosen_.broken_groups);
  }

  // Drops each kind whose URL is gone. If the kind is served at another version, it is added again.
  // If its definition has been deleted, so have its objects.
  void drop_removed_kinds(const Discovery& discovery) {
    std::vector<std::string> dropped;
    for (auto& [name, kind] : kinds_) {
      const std::optional<RequestFailure>& failure = kind.failure();
      if (!failure || failure->type != RequestFailure::Type::not_found ||
          discovery.broken_groups.contains(kind.kind().name().group))
        continue;
      const auto served = std::ranges::find(discovery.kinds, name, &ServedKind::qualified_plural);
      if (served == discovery.kinds.end()) {
        log_.end(name, "no longer in the cluster");
        recording_->relist({KindList{.kind = kind.kind()}});
      } else {
        kind.begin_gap(recording_->now(), failure->message);
        if (served->api_version == kind.kind().api_version) continue;
      }
      dropped.push_back(name);
    }
    for (const std::string& name : dropped) kinds_.erase(name);
  }

  ClusterAccess access_;
  const RecordOptions* options_;
  Recording* recording_;
  GapLog log_;
  Discovery chosen_;
  ServerMonitor monitor_;
  Kinds kinds_;
  std::set<std::string> recorded_;     // the kinds that have been listed
  std::set<std::string> first_kinds_;  // the kinds that were listed at the start
  bool has_begun_ = false;
  bool had_outage_ = false;
  SteadyClock::time_point last_without_lists_;  // when no list was waiting to be written
  std::unique_ptr<Discoverer> discoverer_;      // null between discoveries
  SteadyClock::time_point next_discovery_;      // during a discovery, when it began
};

}  // namespace

std::set<std::string> record(const ClusterAccess& access, const RecordOptions& options,
                             Recording& recording) {
  return Recorder(access, options, recording).run();
}

}  // namespace recount::capture
