#include "tests/support/hosting.hpp"

#include <recount/machine.hpp>

namespace recount::test {
namespace {

using Silent = State<"Silent">;
using Alive = State<"Alive">;
using Lost = State<"Lost">;
using AnyLiveness = AnyOf<Silent, Alive, Lost>;

std::chrono::seconds patience(const Server::Data& /*data*/) { return std::chrono::seconds(10); }
std::optional<Time> time_of_move(const Server::Data& data) { return data.moves_at; }

void place(Server::Data& data, const Placed& event) {
  data.zone = event.zone;
  data.vm = event.vm;
}
void schedule_move(Server::Data& data, const MoveScheduled& event, const Context& context) {
  data.next_vm = event.vm;
  data.moves_at = context.now() + std::chrono::hours(1);
}
void move_server(Server::Data& data) {
  data.vm = std::exchange(data.next_vm, "");
  data.moves_at.reset();
}

struct ServerMachine : Machine<Server> {
  using initial_state = Regions<Silent>;
  // clang-format off
  using transition_table = Table<
      Row<AnyLiveness, Placed,                           Stay, place>,
      Row<AnyLiveness, MoveScheduled,                    Stay, schedule_move>,
      Row<AnyLiveness, At<"Move", time_of_move>,         Stay, move_server>,
      Row<AnyLiveness, Heartbeat,                        Alive>,
      Row<Alive,       AfterUptime<"Silence", patience>, Lost>>;
  // clang-format on

  static constexpr bool has_finalizer = true;
  static constexpr bool lists_every_condition = true;
  static constexpr std::array conditions{ConditionType{"Ready", "It sends heartbeats."},
                                         ConditionType{"Placed", "It has a zone."}};
  static constexpr std::array indexes{
      DataIndex<Data>{.name = "zone", .value = [](const Data& data) { return data.zone; }},
      DataIndex<Data>{
          .name = "vm", .value = [](const Data& data) { return data.vm; }, .is_unique = true}};

  static void report(const Data& data, Report& report) {
    report.condition("Ready", report.in<Alive>());
    if (!data.zone.empty()) report.condition(data.zone == "typo" ? "Plased" : "Placed", true);
  }
  static Server::Summary summary(const Data& /*data*/, States states) {
    return {states.in<Alive>()};
  }
};

template <class Kind>
void count_alive(Group::Data& data, const Child<Kind>& child) {
  data.alive += child.delta(&Kind::Summary::alive);
  ++data.reports;
}
void set_title(Group::Data& data, const Renamed& event) { data.title = event.title; }

struct GroupMachine : Machine<Group> {
  using Active = State<"Active">;
  using initial_state = Regions<Active>;
  using transition_table = Table<Row<Active, Renamed, Stay, set_title>,
                                 Row<Active, Child<Server>, Stay, count_alive<Server>>,
                                 Row<Active, Child<Group>, Stay, count_alive<Group>>>;

  static void report(const Data& data, Report& report) { report.count("alive", data.alive); }
  static Group::Summary summary(const Data& data) { return {data.alive}; }
};

}  // namespace

constinit const Definition Server::definition = define<ServerMachine>();
constinit const Definition Server::without_indexes = [] {
  Definition machine = define<ServerMachine>();
  machine.indexes = {};
  return machine;
}();
constinit const Definition Group::definition = define<GroupMachine>();

}  // namespace recount::test
