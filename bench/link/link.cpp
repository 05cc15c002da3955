#include <recount/machine.hpp>

#include "bench/link/link_table.hpp"

namespace recount::bench {
namespace {

struct LinkMachine : Machine<Link> {
  using initial_state = Regions<Idle, Sound>;
  using transition_table = LinkTable<Table, Row>;

  static void report(const Data& data, Report& report) {
    report.condition("Ready", report.in<Up>(), report.in<Up>() ? "Connected" : "Disconnected");
    report.count("lanes", data.lanes);
  }
};

}  // namespace

constinit const Definition Link::definition = define<LinkMachine>();

}  // namespace recount::bench
