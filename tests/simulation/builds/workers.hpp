#pragma once

// The kinds and machines of each release in release.hpp. The journal in format-1/ was written with
// those of the first release, so they must not change.

#include <type_traits>

#include <recount/machine.hpp>

#include "tests/simulation/release.hpp"

namespace recount::test::workers {

struct Started {
  static constexpr Tag tag{"Started"};
};
struct CameUp {
  static constexpr Tag tag{"CameUp"};
};
struct Worked {
  static constexpr Tag tag{"Worked"};
};
struct Boosted {
  static constexpr Tag tag{"Boosted"};
};
struct Stopped {
  static constexpr Tag tag{"Stopped"};
};

struct FirstData {
  static constexpr Tag tag{"WorkerData", 1};
  std::int64_t starts = 0;
  std::int64_t work = 0;
  RECOUNT_FIELDS(starts, work)
  bool operator==(const FirstData&) const = default;
};

struct SecondData {
  static constexpr Tag tag{"WorkerData", 2};
  std::int64_t shifts = 0;
  std::int64_t starts = 0;
  std::int64_t work = 0;
  RECOUNT_FIELDS(shifts, starts, work)
  bool operator==(const SecondData&) const = default;

  using Previous = FirstData;
  static SecondData upgrade(const FirstData& old) {
    return {shifts_per_start * old.starts, old.starts, old.work};
  }
};

struct Load {
  std::int64_t load = 0;
  RECOUNT_FIELDS(load)
  bool operator==(const Load&) const = default;
};

template <std::size_t number>
struct Worker {
  static constexpr std::string_view kind = "test.example/Worker";
  using Events = std::conditional_t<releases[number].takes_boosts,
                                    recount::Events<Started, CameUp, Worked, Boosted, Stopped>,
                                    recount::Events<Started, CameUp, Worked, Stopped>>;
  using Data = std::conditional_t<releases[number].counts_shifts, SecondData, FirstData>;
  using Summary = Load;
  static const Definition definition;
};

template <std::size_t number>
struct Fleet {
  static constexpr std::string_view kind = "test.example/Fleet";
  using Events = recount::Events<Child<Worker<number>>>;
  using Data = Load;
  static const Definition definition;
};

template <bool condition, class... Rows>
using RowsIf = std::conditional_t<condition, Table<Rows...>, Table<>>;

template <std::size_t number>
struct WorkerMachine : Machine<Worker<number>> {
  using Data = typename Worker<number>::Data;
  static constexpr Release release = releases[number];
  static constexpr std::uint32_t revision = release.revision;
  static constexpr auto renamed_states = [] {
    std::array<RenamedState, release.has_lease ? 1 : 0> renamed{};
    renamed.fill({"Failed", "GaveUp"});
    return renamed;
  }();

  static auto start_timeout(const Data& /*data*/) -> std::chrono::seconds {
    return release.start_timeout;
  }
  static auto lease_length(const Data& /*data*/) -> std::chrono::seconds { return lease; }
  static void count_start(Data& data) {
    ++data.starts;
    if constexpr (release.counts_shifts) data.shifts += shifts_per_start;
  }
  static void add_work(Data& data) { data.work += release.work_per_unit; }
  static void add_boost(Data& data) { data.work += work_per_boost; }
  static void clear_work(Data& data) { data.work = 0; }
  static bool is_worn(const Data& data) { return data.work >= work_until_worn; }

  using Idle = State<"Idle">;
  using Starting = State<"Starting">;
  using Running = State<"Running">;
  using Failed = std::conditional_t<release.has_lease, State<"GaveUp">, State<"Failed">>;
  using Worn = State<"Worn">;
  using TimedOut = After<"StartTimeout", start_timeout>;
  using LeaseEnded = After<"Lease", lease_length>;

  using initial_state = Regions<Idle>;
  // clang-format off
  using transition_table = Table<
      Row<AnyOf<Idle, Failed>, Started,  Starting, count_start>,
      Row<Starting,            CameUp,   Running>,
      Row<Starting,            TimedOut, Failed>,
      Row<Running,             Worked,   Stay,     add_work>,
      Row<Running,             Stopped,  Idle>,
      RowsIf<release.takes_boosts, Row<Running, Boosted,    Stay, add_boost>>,
      RowsIf<release.wears_out,    Row<Running, Then,       Worn, none, is_worn>,
                                   Row<Worn,    Stopped,    Idle, clear_work>>,
      RowsIf<release.has_lease,    Row<Running, LeaseEnded, Idle>>>;
  // clang-format on

  static Load summary(const Data& /*data*/, States states) {
    if (states.in<Running>()) return {running_load};
    return {states.in<Starting>() ? release.starting_load : 0};
  }
};

// The fleet's machine is the same in every release.
template <std::size_t number>
struct FleetMachine : Machine<Fleet<number>> {
  using Update = Child<Worker<number>>;
  static void tally(Load& data, const Update& child) { data.load += child.delta(&Load::load); }
  static bool is_busy(const Load& data) { return data.load >= busy_load; }
  static bool is_calm(const Load& data) { return data.load <= calm_load; }

  using Calm = State<"Calm">;
  using Busy = State<"Busy">;
  using initial_state = Regions<Calm>;
  // clang-format off
  using transition_table = Table<
      Row<AnyOf<Calm, Busy>, Update, Stay, tally>,
      Row<Calm,              Then,   Busy, none, is_busy>,
      Row<Busy,              Then,   Calm, none, is_calm>>;
  // clang-format on
};

template <std::size_t number>
constinit const Definition Worker<number>::definition = define<WorkerMachine<number>>();
template <std::size_t number>
constinit const Definition Fleet<number>::definition = define<FleetMachine<number>>();

}  // namespace recount::test::workers
