#include "tests/support/storage.hpp"

#include <stdexcept>

#include <recount/machine.hpp>

namespace recount::test {
namespace {

using Detached = State<"Detached">;
using Attaching = State<"Attaching">;
using Online = State<"Online">;
using Stuck = State<"Stuck">;
using InSync = State<"InSync">;
using Failing = State<"Failing">;

std::chrono::seconds attach_timeout(const Volume::Data& /*data*/) {
  return std::chrono::seconds(30);
}
using TimedOut = After<"AttachTimeout", attach_timeout>;

bool is_requested_node(const Volume::Data& data, const Attached& event) {
  return event.node == data.node;
}
void set_node(Volume::Data& data, const Requested& event) { data.node = event.node; }
void set_lun(Volume::Data& data, const Attached& event) { data.lun = event.lun; }
bool clears_failure(const Volume::Data& data, const Attached& event, const Context& context) {
  return is_requested_node(data, event) && !context.in<Detached>();
}
void set_error(Volume::Data& data, const PassFailed& event) { data.error = event.error; }

struct VolumeMachine : Machine<Volume> {
  using initial_state = Regions<Detached, InSync>;
  // clang-format off
  using transition_table = Table<  // from, event, to, action, guard
      Row<AnyOf<Detached, Stuck>,  Requested,  Attaching, set_node>,
      Row<Attaching,               Requested,  Stay,      set_node>,
      Row<AnyOf<Attaching, Stuck>, Attached,   Online,    set_lun, is_requested_node>,
      Row<Attaching,               TimedOut,   Stuck>,
      Row<Online,                  Attached,   Stay,      set_lun, is_requested_node>,
      Row<Online,                  PathLost,   Attaching, [](Volume::Data& data) { data.lun = 0; }>,
      Row<Attaching,               PathLost,   Attaching>,
      Row<AnyOf<InSync, Failing>,  PassFailed, Failing,   set_error>,
      Row<Failing,                 Attached,   InSync,    none,    clears_failure>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    const char* waiting = report.in<Stuck>() ? "AttachTimeout" : "Pending";
    report.condition("Ready", report.in<Online>(), report.in<Online>() ? "Available" : waiting);
    if (report.in<Failing>()) report.condition("Synced", false, "ReconcileError", data.error);
  }

  static Volume::Summary summary(const Data& /*data*/, States states) {
    return {states.in<Online>()};
  }
};

using Degraded = State<"Degraded">;
using Healthy = State<"Healthy">;
using AnyState = AnyOf<Degraded, Healthy>;

void resize(Pool::Data& data, const Resized& event) { data.wanted = event.wanted; }

template <class Kind>
void count_child(Pool::Data& data, const Child<Kind>& child) {
  data.members += child.joined();
  data.ready += child.delta(&Kind::Summary::ready);
  if (data.ready == 13) throw std::runtime_error("unlucky");
}

bool enough_ready(const Pool::Data& data) { return data.ready >= data.wanted; }
bool too_few_ready(const Pool::Data& data) { return !enough_ready(data); }

struct PoolMachine : Machine<Pool> {
  using initial_state = Regions<Degraded>;
  // clang-format off
  using transition_table = Table<
      Row<AnyState,   Resized,       Stay,     resize>,
      Row<AnyState,   Child<Volume>, Stay,     count_child<Volume>>,
      Row<AnyState,   Child<Pool>,   Stay,     count_child<Pool>>,
      Row<Degraded, Then,          Healthy,  none, enough_ready>,
      Row<Healthy,  Then,          Degraded, none, too_few_ready>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    report.condition("Ready", report.in<Healthy>());
    report.count("replicas", data.members);
    report.count("readyReplicas", data.ready);
  }

  static Pool::Summary summary(const Data& data) { return {data.ready}; }
};

}  // namespace

constinit const Definition Volume::definition = define<VolumeMachine>();
constinit const Definition Pool::definition = define<PoolMachine>();

}  // namespace recount::test
