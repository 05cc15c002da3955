#pragma once

// Several builds of one host's machines: a VM, and a fleet that counts its VMs. Each build is an
// instantiation of the same templates, so the kinds have the same names in all of them.

#include <chrono>
#include <cstdint>
#include <string>

#include <recount/machine.hpp>

namespace recount::test::builds {

struct Up {
  static constexpr Tag tag{"Up"};
};
struct Add {
  static constexpr Tag tag{"Add"};
  int n = 0;
  RECOUNT_FIELDS(n)
};
struct Note {
  static constexpr Tag tag{"Note"};
};

struct Plain {
  std::int64_t n = 0;
  RECOUNT_FIELDS(n)
  bool operator==(const Plain&) const = default;
};
// Has a new field, and no `upgrade`.
struct Counted {
  int adds = 0;
  std::int64_t n = 0;
  RECOUNT_FIELDS(adds, n)
  bool operator==(const Counted&) const = default;
};
struct Upgraded {
  static constexpr Tag tag{"Data", 2};
  int adds = 0;
  std::int64_t n = 0;
  RECOUNT_FIELDS(adds, n)
  bool operator==(const Upgraded&) const = default;

  using Previous = Plain;
  static Upgraded upgrade(const Plain& old) { return {.n = old.n}; }
};

struct Readiness {
  bool is_ready = false;
  bool operator==(const Readiness&) const = default;
};
struct Load {
  std::int64_t n = 0;
  bool is_ready = false;
  bool operator==(const Load&) const = default;
};

// What distinguishes a build of the VM. The defaults are the first build.
struct Options {
  std::uint32_t revision = 1;
  int factor = 1;          // Add adds this multiple of its number
  int patience = 60;       // the seconds after which a VM that is not up fails
  int least_ready = 0;     // the fleet counts a running VM as ready if its number is at least this
  bool has_note = true;    // it takes the event Note
  bool expires = false;    // a running VM fails after an hour
  bool overloads = false;  // a running VM fails as soon as its number reaches 10
  bool calls_it_live = false;  // the state Running is named Live
  bool has_region = false;     // it has a second region, which Note moves on
  bool reports_size = false;
};

template <bool is_wanted, class... Rows>
using RowsIf = std::conditional_t<is_wanted, Table<Rows...>, Table<>>;

template <Options options, class ItsData = Plain, class ItsSummary = Readiness>
struct Vm {
  static constexpr std::string_view kind = "test.example/Vm";
  using Events = std::conditional_t<options.has_note, recount::Events<Up, Add, Note>,
                                    recount::Events<Up, Add>>;
  using Data = ItsData;
  using Summary = ItsSummary;

  using Provisioning = State<"Provisioning">;
  using Running = std::conditional_t<options.calls_it_live, State<"Live">, State<"Running">>;
  using Failed = State<"Failed">;

  static std::chrono::seconds patience(const Data& /*vm*/) {
    return std::chrono::seconds(options.patience);
  }
  static std::chrono::hours lifetime(const Data& /*vm*/) { return std::chrono::hours(1); }
  static bool is_overloaded(const Data& vm) { return vm.n >= 10; }
  static void negate(Data& vm) { vm.n = -vm.n; }
  static void add(Data& vm, const Add& event) {
    vm.n += std::int64_t{options.factor} * event.n;
    if constexpr (requires { vm.adds; }) ++vm.adds;
  }

  struct Front : Machine<Vm> {
    static constexpr std::uint32_t revision = options.revision;
    using initial_state =
        std::conditional_t<options.has_region, Regions<Provisioning, State<"Unmarked">>,
                           Regions<Provisioning>>;
    using transition_table =
        Table<Row<Provisioning, Up, Running>, Row<Provisioning, After<"Timeout", patience>, Failed>,
              Row<Running, Add, Stay, add>,
              RowsIf<options.has_note, Row<Running, Note, Stay, negate>>,
              RowsIf<options.expires, Row<Running, After<"Expiry", lifetime>, Failed>>,
              RowsIf<options.overloads, Row<Running, Then, Failed, none, is_overloaded>>,
              RowsIf<options.has_region, Row<State<"Unmarked">, Note, State<"Marked">>>>;

    static void report(const Data& vm, Report& report) {
      report.condition("Ready", report.in<Running>());
      if (options.reports_size) report.count("size", vm.n);
    }
    static Summary summary(const Data& vm, States states) {
      Summary summary{.is_ready = states.in<Running>() && vm.n >= options.least_ready};
      if constexpr (requires { summary.n; }) summary.n = vm.n;
      return summary;
    }
  };
  static const Definition definition;
};
template <Options options, class ItsData, class ItsSummary>
constinit const Definition Vm<options, ItsData, ItsSummary>::definition = define<Front>();

enum class Counting : std::uint8_t { by_updates, with_retally, not_at_all };

struct Totals {
  std::int64_t members = 0;
  std::int64_t ready = 0;
  RECOUNT_FIELDS(members, ready)
  bool operator==(const Totals&) const = default;
};

// It latches Degraded once none of its VMs is ready, after it has been sent Up.
template <class Member, Counting counting = Counting::by_updates, std::uint32_t its_revision = 1>
struct Fleet {
  static constexpr std::string_view kind = "test.example/Fleet";
  static constexpr bool counts = counting != Counting::not_at_all;
  using Events =
      std::conditional_t<counts, recount::Events<Up, Child<Member>>, recount::Events<Up>>;
  using Data = Totals;

  static void count(Data& fleet, const Child<Member>& child) {
    fleet.members += child.joined();
    fleet.ready += child.delta(&Member::Summary::is_ready);
  }
  static bool has_none_ready(const Data& fleet) { return fleet.ready == 0; }

  struct Front : Machine<Fleet> {
    static constexpr std::uint32_t revision = its_revision;
    using initial_state = Regions<State<"New">>;
    using transition_table =
        Table<Row<State<"New">, Up, State<"Serving">>,
              Row<State<"Serving">, Then, State<"Degraded">, none, has_none_ready>,
              RowsIf<counts, Row<AnyOf<State<"New">, State<"Serving">, State<"Degraded">>,
                                 Child<Member>, Stay, count>>>;

    static void report(const Data& fleet, Report& report) { report.count("ready", fleet.ready); }
    static void retally(Data& fleet, const Context& context)
      requires(counting == Counting::with_retally)
    {
      fleet = {};
      context.each_child<Member>([&](const Name& /*name*/, const auto& member) {
        ++fleet.members;
        fleet.ready += member.is_ready ? 1 : 0;
      });
    }
  };
  static const Definition definition;
};
template <class Member, Counting counting, std::uint32_t its_revision>
constinit const Definition Fleet<Member, counting, its_revision>::definition = define<Front>();

using First = Vm<Options{}>;
// The second build changes an action, a delay and the summary, and retires an event.
using Second =
    Vm<Options{.revision = 2, .factor = 100, .patience = 30, .least_ready = 2, .has_note = false}>;
using Forgotten = Vm<Options{.factor = 100, .patience = 30, .least_ready = 2}>;
using Expiring = Vm<Options{.revision = 2, .expires = true, .reports_size = true}>;

}  // namespace recount::test::builds
