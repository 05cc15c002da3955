#include <stdexcept>

#include <recount/machine.hpp>

#include "kinds.hpp"

namespace frozen {
namespace {

using Empty = State<"Empty">;
using Filling = State<"Filling">;
using Full = State<"Full">;
using Late = State<"Late">;
using Fresh = State<"Fresh">;
using Spoilt = State<"Spoilt">;
using Overdue = After<"Overdue", [](const Crate::Data& crate) { return crate.order.patience; }>;
using Expired = At<"Expired", [](const Crate::Data& crate) { return crate.order.expires; }>;

void take_order(Crate::Data& crate, const Ordered& order) { crate.order = order; }
void drop(Crate::Data& /*crate*/) { throw std::runtime_error("it broke"); }
bool is_enough(const Crate::Data& crate) { return crate.filled >= crate.order.count; }

void fill(Crate::Data& crate, const Filled& filled, const Context& context) {
  if (filled.count == 0) return;
  crate.filled += filled.count;
  crate.filled_at = context.stamp().known().value_or(context.now());
}

bool is_usable(const Crate::Data& /*crate*/, const Filled& filled, const Context& context) {
  return !context.in<Spoilt>() && context.origin() == Origin::driven && context.generation() > 1 &&
         context.name().name != "locked" && (filled.count >= 0 || !context.under(strict));
}

struct CrateMachine : Machine<Crate> {
  static constexpr std::uint32_t revision = 2;
  static constexpr Stamping stamping = Stamping::on_any_change;
  static constexpr std::array profiles{strict};
  static constexpr std::array conditions{ConditionType{.name = "Ready", .about = "it is full"}};
  static constexpr std::array renamed_states{RenamedState{.was = "Void", .is = "Empty"}};

  using initial_state = Regions<Empty, Fresh>;
  using Spoiling = Table<Row<Fresh, Expired, Spoilt>, Row<Fresh, Dropped, Stay, drop>>;
  // clang-format off
  using transition_table = Table<
      Row<AnyOf<Empty, Full, Late>,   Ordered, Filling, take_order>,
      Row<AnyOf<Filling, Late, Full>, Filled,  Stay,    fill, is_usable>,
      Row<Filling,                    Overdue, Late>,
      Row<AnyOf<Filling, Late>,       Then,    Full,    none, is_enough>,
      Spoiling>;
  // clang-format on

  static void report(const Data& crate, Report& report) {
    const bool is_overfull = report.under(strict) && crate.filled > crate.order.count;
    report.condition("Ready", report.in<Full>() && !is_overfull,
                     report.in<Late>() ? "Late" : "OnTime", crate.order.note);
    report.condition("Touched", Truth::unknown)
        .observed_generation(0)
        .last_transition(crate.filled_at);
    report.count("filled", crate.filled);
    report.desired(crate.order.count);
    if (report.in<Spoilt>()) report.health(Health::failed, "Spoilt", "It is past its date.");
    if (crate.order.is_urgent) report.note("it is urgent");
  }

  static Crate::Summary summary(const Data& /*crate*/, States states) {
    return {states.in<Full>()};
  }
};

using Open = State<"Open">;

void tally(Depot::Data& depot, const Child<Crate>& child, const Context& context) {
  depot.crates += child.joined();
  depot.full += child.delta(&Crate::Summary::is_full);
  if (child.before == nullptr && child.after != nullptr && !child.created)
    depot.last = child.name.name;
  std::int64_t full = 0;
  context.each_child<Crate>(
      [&](const Name& /*name*/, const Crate::Summary& crate) { full += crate.is_full ? 1 : 0; });
  if (full != depot.full) throw std::logic_error("the tally is wrong");
}

struct DepotMachine : Machine<Depot> {
  static constexpr Stamping stamping = Stamping::on_status;
  static constexpr bool follows_spec = true;
  using initial_state = Regions<Open>;
  using transition_table = Table<Row<Open, Child<Crate>, Stay, tally>>;

  static void report(const Data& depot, Report& report) {
    report.condition(Condition{.type = "Ready", .status = truth(depot.full == depot.crates)});
    report.count("full", depot.full);
    report.generation(7);
  }
};

}  // namespace

constinit const Definition Crate::definition = define<CrateMachine>();
constinit const Definition Depot::definition = define<DepotMachine>();

}  // namespace frozen
