// The generic machine. It tracks only what a parent needs, and whether the object is being deleted.
#include <recount/kinds/generic.hpp>

#include <array>

#include <recount/machine.hpp>

namespace recount::generic {
namespace {

using Data = Object::Data;

using Unknown = State<"Unknown">;
using Terminating = State<"Terminating">;

void remember(Data& data, const Object::Observed& observed) {
  data = {.generation = observed.generation,
          .deleting = observed.deleting,
          .summary = {.role = observed.role}};
  for (const Object::ReportedCondition& condition : observed.conditions) {
    if (condition.type == "Ready") data.summary.ready = condition.status;
  }
}
void start_deletion(Data& data) { data.deleting = true; }

bool is_deleting(const Data& data) { return data.deleting; }

struct ObjectMachine : Machine<Object> {
  static constexpr bool is_built_in = true;
  static constexpr std::uint32_t revision = 2;
  static constexpr std::array renamed_states{RenamedState{"InProgress", "Unknown"},
                                             RenamedState{"Current", "Unknown"},
                                             RenamedState{"Failed", "Unknown"}};
  using initial_state = Regions<Unknown>;
  // clang-format off
  using transition_table = Table<
      Row<Unknown,     Object::Observed,        Stay,        remember>,
      Row<Unknown,     Object::DeletionStarted, Terminating, start_deletion>,
      Row<Unknown,     Then,                    Terminating, none, is_deleting>,
      Row<Terminating, Object::Observed,        Stay>,
      Row<Terminating, Object::DeletionStarted, Stay>>;
  // clang-format on

  static void report(const Data& data, Report& report) {
    report.health(data.deleting ? Health::terminating : Health::unknown);
    if (data.generation) report.generation(data.generation);
  }

  static Object::Summary summary(const Data& data) { return data.summary; }
};

}  // namespace

constinit const Definition Object::definition = define<ObjectMachine>();

}  // namespace recount::generic
