// The generic machine. Its state is the health that `assess_health` computes from each observation.
#include <recount/kinds/generic.hpp>

#include <recount/machine.hpp>

#include "engine/kinds/generic/machine/health.hpp"

namespace recount::generic {
namespace {

using Data = Object::Data;

using Unknown = State<"Unknown">;
using InProgress = State<"InProgress">;
using Current = State<"Current">;
using Failed = State<"Failed">;
using Terminating = State<"Terminating">;
using Live = AnyOf<Unknown, InProgress, Current, Failed>;

void judge(Data& data, const Object::Observed& observed, const Context& context) {
  data = {.verdict = assess_health(context.name(), observed),
          .generation = observed.generation,
          .paused = observed.paused,
          .summary = {.role = observed.role}};
  for (const Object::ReportedCondition& condition : observed.conditions) {
    if (condition.type == "Ready") data.summary.ready = condition.status;
  }
}
void start_deletion(Data& data) { data.verdict = {Health::terminating}; }

template <Health health>
bool is(const Data& data) {
  return data.verdict.health == health;
}

struct ObjectMachine : Machine<Object> {
  static constexpr bool is_built_in = true;
  using initial_state = Regions<Unknown>;
  // clang-format off
  using transition_table = Table<
      Row<Live,        Object::Observed,        Stay,        judge>,
      Row<Live,        Object::DeletionStarted, Terminating, start_deletion>,
      Row<Terminating, Object::Observed,        Stay>,
      Row<Terminating, Object::DeletionStarted, Stay>,

      Row<Live,                                Then, Terminating, none, is<Health::terminating>>,
      Row<AnyOf<Unknown, Current, Failed>,     Then, InProgress,  none, is<Health::in_progress>>,
      Row<AnyOf<Unknown, InProgress, Failed>,  Then, Current,     none, is<Health::current>>,
      Row<AnyOf<Unknown, InProgress, Current>, Then, Failed,      none, is<Health::failed>>,
      Row<AnyOf<InProgress, Current, Failed>,  Then, Unknown,     none, is<Health::unknown>>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    report.health(data.verdict.health, data.verdict.reason, data.verdict.message);
    if (data.generation) report.generation(data.generation);
    if (data.paused) report.note("it is paused");
  }

  static Object::Summary summary(const Data& data) { return data.summary; }
};

}  // namespace

constinit const Definition Object::definition = define<ObjectMachine>();

}  // namespace recount::generic
