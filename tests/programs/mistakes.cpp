// A valid machine. Defining any one of the macros introduces a mistake that must not compile.
// tests/CMakeLists.txt lists the error that each mistake must give.
#include <recount/engine.hpp>
#include <recount/machine.hpp>

namespace recount::test {

struct Opened {
#ifndef EVENT_WITHOUT_TAG
  static constexpr Tag tag{"Opened"};
#endif
#ifdef SPEC_NEVER_OBSERVED
  static constexpr bool changes_spec = true;
#endif
  std::optional<std::string> by;
  std::vector<int> keys;
#ifdef FIELD_LEFT_OUT
  RECOUNT_FIELDS(keys)
#elif defined(FIELD_LISTED_TWICE)
  RECOUNT_FIELDS(keys, keys)
#elif !defined(EVENT_WITHOUT_FIELDS)
  RECOUNT_FIELDS(by, keys)
#endif
};
struct Painted {
  static constexpr Tag tag{"Painted"};
};

struct Door {
  static constexpr std::string_view kind = "test/Door";
#if defined(EVENT_WITHOUT_ROW) || defined(SPEC_NEVER_OBSERVED)
  using Events = recount::Events<Opened, Painted>;
#elif defined(CHILD_WITHOUT_ROW)
  using Events = recount::Events<Opened, Child<Door>>;
#elif defined(ROW_WITHOUT_EVENT)
  using Events = recount::Events<>;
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
#ifndef DATA_WITHOUT_EQUALITY
    bool operator==(const Data&) const = default;
#endif
  };
#if defined(SUMMARY_NOT_GIVEN) || defined(CHILD_WITHOUT_ROW)
  using Summary = int;
#endif
  static const Definition definition;
};

#ifdef ACTION_OF_ANOTHER_EVENT
constexpr auto swing = [](Door::Data& data, const Painted&) { data.angle = 90; };
#elif defined(ACTION_ON_A_COPY)
constexpr auto swing = [](Door::Data data) { data.angle = 90; };
#else
constexpr auto swing = [](Door::Data& data) { data.angle = 90; };
#endif
constexpr auto is_shut = [](const Door::Data& data) { return data.angle == 0; };

using Shut = State<"Shut">;
using Open = State<"Open">;
using Unlocked = State<"Unlocked">;

struct DoorMachine : Machine<Door> {
  using initial_state = Regions<Shut, Unlocked>;
#ifdef INDEX_NAMED_TWICE
  static constexpr std::array indexes{DataIndex<Data>{"angle"}, DataIndex<Data>{"angle"}};
#endif
#ifdef GUARD_AS_ACTION
  using transition_table = Table<Row<Shut, Opened, Open, is_shut>>;
#elif defined(ACTION_AS_GUARD)
  using transition_table = Table<Row<Shut, Opened, Open, none, swing>>;
#elif defined(COLUMNS_SWAPPED)
  using transition_table = Table<Row<Shut, Open, Opened>>;
#elif defined(ROW_ACROSS_REGIONS)
  using transition_table = Table<Row<Shut, Opened, Unlocked>>;
#elif defined(CHILD_WITHOUT_ROW)
  using transition_table = Table<Row<Shut, Opened, Open>, Row<Shut, Child<Door>, Stay>>;
  static int summary(const Data& data) { return data.angle; }
#elif defined(TIMER_OF_THE_WRONG_TYPE)
  using Late = At<"Late", [](const Data&) { return Duration(1); }>;
  using transition_table = Table<Row<Shut, Opened, Open>, Row<Open, Late, Shut>>;
#elif defined(STATE_NEVER_REACHED)
  using transition_table = Table<Row<Open, Opened, Shut>>;
#else
  using transition_table = Table<Row<Shut, Opened, Open, swing, is_shut>>;
#endif
};

constinit const Definition Door::definition = define<DoorMachine>();

[[maybe_unused]] static Outcome use(const Handle<Door>& door) {
#ifdef SEND_WITHOUT_ROW
  return door.send(Painted{});
#elif defined(LINK_WITHOUT_ROW)
  return door.link(door);
#else
  return door.send(Opened{});
#endif
}

}  // namespace recount::test
