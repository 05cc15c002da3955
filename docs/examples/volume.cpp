// A whole host: one kind, its machine, and a journal that outlives the engine.
// Run it with a new folder, and then try `recount timeline -f FOLDER`.
#include <chrono>
#include <iostream>
#include <string>

#include <recount/engine.hpp>
#include <recount/machine.hpp>

using namespace recount;
using namespace std::chrono_literals;

namespace {

struct Requested {
  static constexpr Tag tag{"Requested"};
  static constexpr bool changes_spec = true;
  std::string node;
  RECOUNT_FIELDS(node)
};

struct Attached {
  static constexpr Tag tag{"Attached"};
  std::string node;
  RECOUNT_FIELDS(node)
};

struct Volume {
  static constexpr std::string_view kind = "storage.example/Volume";
  using Events = recount::Events<Requested, Attached>;
  struct Data {
    std::string node;
    RECOUNT_FIELDS(node)
    bool operator==(const Data&) const = default;
  };
  static const Definition definition;
};

using Detached = State<"Detached">;
using Attaching = State<"Attaching">;
using Online = State<"Online">;
using Stuck = State<"Stuck">;
using TimedOut = After<"AttachTimeout", [](const Volume::Data&) { return 30s; }>;

void aim(Volume::Data& data, const Requested& event) { data.node = event.node; }
bool our_node(const Volume::Data& data, const Attached& event) { return event.node == data.node; }

struct VolumeMachine : Machine<Volume> {
  using initial_state = Regions<Detached>;
  // clang-format off
  using transition_table = Table<  // from, event, to, action, guard
      Row<AnyOf<Detached, Stuck>,  Requested, Attaching, aim>,
      Row<AnyOf<Attaching, Stuck>, Attached,  Online,    none, our_node>,
      Row<Attaching,               TimedOut,  Stuck>,
      Row<Online,                  Attached,  Stay,      none, our_node>>;
  // clang-format on

  static void report(const Data& /*data*/, Report& report) {
    report.condition("Ready", report.in<Online>(), report.in<Stuck>() ? "AttachTimeout" : "");
  }
};

constinit const Definition Volume::definition = define<VolumeMachine>();

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw UsageError("name a folder for the journal");
  Engine engine(argv[1], {.rules = Rules::of<Volume>()});
  const auto found = engine.find<Volume>("team-a", "data");
  const Handle<Volume> volume = found ? *found : engine.create<Volume>("team-a", "data");

  // Each outcome is durable by the time it is returned.
  const Outcome requested = volume.send(Requested{.node = "n1"});
  const Outcome attached = volume.send(Attached{.node = "n1"});
  std::cout << name_of(requested.kind) << ", " << name_of(attached.kind) << '\n';
  return volume.status().is_true("Ready") ? 0 : 1;
} catch (const Error& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
