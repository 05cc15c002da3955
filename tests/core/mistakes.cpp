// A sound machine, and under each macro one mistake that must not compile.
#include <recount/engine.hpp>
#include <recount/machine.hpp>

namespace recount::test {

struct Opened {
  static constexpr Tag tag{"Opened"};
};
struct Painted {
  static constexpr Tag tag{"Painted"};
};

struct Door {
  static constexpr std::string_view kind = "test/Door";
#ifdef EVENT_WITHOUT_ROW
  using Events = recount::Events<Opened, Painted>;
#else
  using Events = recount::Events<Opened>;
#endif
  struct Data {
#ifdef FLOATING_POINT
    double angle = 0;
#else
    int angle = 0;
#endif
    RECOUNT_FIELDS(angle)
    bool operator==(const Data&) const = default;
  };
  static const Definition definition;
};

#ifdef GUARD_AS_ACTION
constexpr auto swing = [](const Door::Data& data) { return data.angle == 0; };
#else
constexpr auto swing = [](Door::Data& data) { data.angle = 90; };
#endif

#ifdef ROW_ACROSS_REGIONS
using Open = State<"Unlocked">;
#else
using Open = State<"Open">;
#endif

struct DoorMachine : Machine<Door> {
  using initial_state = Regions<State<"Shut">, State<"Unlocked">>;
  using transition_table = Table<Row<State<"Shut">, Opened, Open, swing>>;
};

constinit const Definition Door::definition = define<DoorMachine>();

[[maybe_unused]] static Outcome use(const Handle<Door>& door) {
#ifdef SEND_WITHOUT_ROW
  return door.send(Painted{});
#else
  return door.send(Opened{});
#endif
}

}  // namespace recount::test
