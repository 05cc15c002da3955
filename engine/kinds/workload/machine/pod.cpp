// The Pod machine. Its states follow the phase and the Ready condition that the kubelet reports.
#include <recount/kinds/pod.hpp>

#include <algorithm>

#include <recount/machine.hpp>

#include "engine/kinds/workload/machine/unknown_count.hpp"

namespace recount::workload {
namespace {

using Data = Pod::Data;
using Phase = Pod::Phase;

using Pending = State<"Pending">;
using Running = State<"Running">;
using Unknown = State<"Unknown">;
using Terminating = State<"Terminating">;
using Succeeded = State<"Succeeded">;
using Failed = State<"Failed">;
using Any = AnyOf<Pending, Running, Unknown, Terminating, Succeeded, Failed>;

using NotReady = State<"NotReady">;
using Ready = State<"Ready">;

void observe(Data& data, const Pod::Observed& observed) {
  const bool deleting = data.deleting || observed.deleting;
  data = observed;
  data.deleting = deleting;
}
void start_deletion(Data& data) { data.deleting = true; }

bool has_succeeded(const Data& data) { return data.phase == Phase::succeeded; }
bool has_failed(const Data& data) { return data.phase == Phase::failed; }
bool is_terminating(const Data& data) {
  return data.deleting && !has_succeeded(data) && !has_failed(data);
}
bool is_running(const Data& data) { return !data.deleting && data.phase == Phase::running; }
bool is_lost(const Data& data) { return !data.deleting && data.phase == Phase::unknown; }
bool is_pending(const Data& data) { return !data.deleting && data.phase <= Phase::pending; }
bool is_ready(const Data& data) { return data.ready && data.ready->status == Truth::yes; }
bool is_not_ready(const Data& data) { return !is_ready(data); }

// Whether the reason is one that does not go away by waiting.
bool is_fatal(const Pod::Obstacle& obstacle) {
  constexpr auto fatal =
      std::to_array<std::string_view>({"CrashLoopBackOff", "ErrImageNeverPull", "ErrImagePull",
                                       "ImagePullBackOff", "InvalidImageName"});
  return std::ranges::find(fatal, obstacle.reason) != fatal.end();
}

// A Pod that is ready is Current unless an in-place resize is unfinished. Even a resize that cannot
// be done is no failure of the Pod, which keeps running at its old size.
void report_ready_health(const Data& data, Report& report) {
  const auto resize = std::ranges::find_if(data.obstacles, [](const Pod::Obstacle& obstacle) {
    return obstacle.reason.starts_with("Resize");
  });
  if (resize == data.obstacles.end()) return report.health(Health::current);
  report.health(Health::in_progress, resize->reason, resize->message);
}

void report_health(const Data& data, Report& report) {
  const auto fatal = std::ranges::find_if(data.obstacles, is_fatal);
  if (data.deleting) return report.health(Health::terminating);
  if (report.in<Succeeded>()) return report.health(Health::current);
  if (fatal != data.obstacles.end())
    return report.health(Health::failed, fatal->reason, fatal->message);
  if (report.in<Ready>() && !report.in<Failed>()) return report_ready_health(data, report);
  if (!report.in<Failed>() && data.ready && data.ready->reason == reason_not_logged)
    return report.health(Health::unknown, reason_not_logged, data.ready->message);
  const Health health = report.in<Failed>() ? Health::failed : Health::in_progress;
  if (data.obstacles.empty()) return report.health(health);
  report.health(health, data.obstacles.front().reason, data.obstacles.front().message);
}

struct PodMachine : Machine<Pod> {
  static constexpr bool is_built_in = true;
  static constexpr std::uint32_t revision = 2;
  static constexpr Stamping stamping = Stamping::as_supplied;
  static constexpr std::array conditions{ConditionType{"Ready", "as its kubelet reports"}};

  using initial_state = Regions<Pending, NotReady>;
  // A capture can miss any part of a Pod's life, so almost any state can follow any other.
  // clang-format off
  using transition_table = Table<
      Row<Any, Pod::Observed,   Stay, observe>,
      Row<Any, DeletionStarted, Stay, start_deletion>,

      Row<AnyOf<Pending, Unknown, Succeeded, Failed>,               Then, Running,     none, is_running>,
      Row<AnyOf<Pending, Running, Unknown, Succeeded, Failed>,      Then, Terminating, none, is_terminating>,
      Row<AnyOf<Pending, Running, Unknown, Terminating, Failed>,    Then, Succeeded,   none, has_succeeded>,
      Row<AnyOf<Pending, Running, Unknown, Terminating, Succeeded>, Then, Failed,      none, has_failed>,
      Row<AnyOf<Pending, Running, Succeeded, Failed>,               Then, Unknown,     none, is_lost>,
      Row<AnyOf<Running, Unknown, Succeeded, Failed>,               Then, Pending,     none, is_pending>,

      Row<NotReady, Then, Ready,    none, is_ready>,
      Row<Ready,    Then, NotReady, none, is_not_ready>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    if (data.ready) report.condition(*data.ready);
    report_health(data, report);
  }

  static Pod::Summary summary(const Data& data) {
    return {
        .phase = data.phase,
        .deleting = data.deleting,
        .ready = is_ready(data),
        .ready_since = data.ready && is_ready(data) ? data.ready->last_transition : std::nullopt,
        .labels = data.labels};
  }
};

}  // namespace

constinit const Definition Pod::definition = define<PodMachine>();

}  // namespace recount::workload
