// A door that remembers. Run `first_machine JOURNAL` twice, and then `recount timeline -f JOURNAL`.
#include <iostream>

#include <recount/engine.hpp>
#include <recount/machine.hpp>

using namespace recount;

struct Opened {
  static constexpr Tag tag{"Opened"};
  std::string by;
  RECOUNT_FIELDS(by)
};

struct Door {
  static constexpr std::string_view kind = "house.example/Door";
  using Events = recount::Events<Opened>;
  struct Data {
    int visits = 0;
    RECOUNT_FIELDS(visits)
    bool operator==(const Data&) const = default;
  };
  static const Definition definition;
};

using Shut = State<"Shut">;
using Open = State<"Open">;
using SwungTo = After<"SwungTo", [](const Door::Data&) { return std::chrono::minutes(1); }>;
constexpr auto count_visit = [](Door::Data& door) { ++door.visits; };

struct DoorMachine : Machine<Door> {
  using initial_state = Regions<Shut>;
  using transition_table = Table<Row<Shut, Opened, Open, count_visit>,  // from, event, to, action
                                 Row<Open, SwungTo, Shut>>;

  static void report(const Data& door, Report& report) {
    report.condition("Ready", report.in<Open>());
    report.count("visits", door.visits);
  }
};
constinit const Definition Door::definition = define<DoorMachine>();

int main(int argc, char** argv) try {
  Engine engine(argc > 1 ? argv[1] : "door.journal", {.rules = Rules::of<Door>()});
  const Handle<Door> door = engine.ensure<Door>("", "front");
  std::cout << door.send(Opened{.by = "a guest"}) << '\n';  // durable once it returns
  std::cout << door.status() << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
