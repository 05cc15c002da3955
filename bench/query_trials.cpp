// Times the queries of a host that has many resources, and what they cost its senders.

#include <algorithm>
#include <future>
#include <memory>

#include <recount/engine.hpp>
#include <recount/machine.hpp>

#include "bench/trials.hpp"

namespace recount::bench {
namespace {

struct Assigned {
  static constexpr Tag tag{"Assigned"};
  std::string tenant;
  std::string vm;
  RECOUNT_FIELDS(tenant, vm)
};

struct Checked {
  static constexpr Tag tag{"Checked"};
};

struct Instance {
  static constexpr std::string_view kind = "bench.example/Instance";
  using Events = recount::Events<Assigned, Checked>;
  struct Data {
    std::string tenant;
    std::string vm;
    RECOUNT_FIELDS(tenant, vm)
    bool operator==(const Data&) const = default;
  };
  static const Definition definition;
};

void assign_vm(Instance::Data& data, const Assigned& event) { data = {event.tenant, event.vm}; }

struct InstanceMachine : Machine<Instance> {
  using Down = State<"Down">;
  using Up = State<"Up">;
  using initial_state = Regions<Down>;
  using transition_table =
      Table<Row<Down, Assigned, Up, assign_vm>, Row<Up, Checked, Down>, Row<Down, Checked, Up>>;

  static constexpr std::array indexes{
      DataIndex<Data>{.name = "tenant", .value = [](const Data& data) { return data.tenant; }},
      DataIndex<Data>{
          .name = "vm", .value = [](const Data& data) { return data.vm; }, .is_unique = true}};
  static void report(const Data& /*data*/, Report& report) {
    report.condition("Ready", report.in<Up>());
  }
};
constinit const Definition Instance::definition = define<InstanceMachine>();

void expect_size(std::size_t found, std::size_t expected) {
  if (found != expected) throw Error("a query found the wrong number of instances");
}

// An engine with its instances. The trials share it, and the first of them creates it.
class InstanceHost {
 public:
  explicit InstanceHost(const Fixture& fixture)
      : scale_(fixture.scale()),
        engine_(
            fixture.cached("instances",
                           [](const auto& folder) { std::filesystem::create_directory(folder); }),
            {.rules = Rules::of<Instance>()}) {
    engine_.batch([&] {
      for (std::size_t index = 0; index < scale_.links; ++index) {
        const std::string id = std::to_string(index);
        instances_.push_back(engine_.ensure<Instance>(
            "prod", "db-" + id, Assigned{"tenant-" + std::to_string(index / 10), "vm-" + id}));
      }
    });
    engine_.snapshot();
    expect_size(engine_.counts<Instance>().total, scale_.links);
  }

  Trial list() {
    return {time_of([&] { expect_size(engine_.list<Instance>().size(), scale_.links); })};
  }
  Trial pages() {
    return repeat(200, [&] { read_page(); });
  }
  Trial look_ups() {
    return repeat(2000, [&] {
      const std::string vm = "vm-" + std::to_string(random_() % scale_.links);
      expect_size(engine_.list<Instance>({.index = "vm", .value = vm}).size(), 1);
    });
  }
  Trial past_resources() {
    return repeat(3, [&] {
      const Name name = instances_[random_() % scale_.links].name();
      expect_size(engine_.at(engine_.head()).find<Instance>(name) ? 1 : 0, 1);
    });
  }
  Trial sends() { return send_for_a_while().all; }
  // The other thread never pauses.
  Trial sends_beside_queries() {
    return send_beside([this] {
             for (int page = 0; page < 10; ++page) read_page();
             expect_size(engine_.metrics().text().empty() ? 0 : 1, 1);
           })
        .all;
  }
  Trial slowest_send() { return {send_for_a_while().slowest}; }
  Trial slowest_send_beside_whole_reads() {
    return {send_beside([this] {
              list();
              std::ignore = engine_.digest();
              engine_.snapshot();
            }).slowest};
  }

 private:
  struct Sends {
    Trial all{.items = 0};
    Seconds slowest{};
  };

  static Trial repeat(std::size_t times, const std::function<void()>& work) {
    return {time_of([&] {
              for (std::size_t done = 0; done < times; ++done) work();
            }),
            times};
  }

  void read_page() {
    const std::size_t size = std::min<std::size_t>(100, scale_.links);
    const auto page = engine_.list<Instance>({.after = last_listed_, .limit = size});
    expect_size(page.size(), size);
    listed_ = (listed_ + size) % scale_.links;
    last_listed_ = listed_ == 0 ? std::nullopt : std::optional(page.back().name);
  }

  Sends send_for_a_while() {
    Sends sends;
    for (; sends.all.elapsed < scale_.send_duration; ++sends.all.items) {
      const Seconds elapsed =
          time_of([&] { instances_[random_() % scale_.links].send(Checked{}).check(); });
      sends.all.elapsed += elapsed;
      sends.slowest = std::max(sends.slowest, elapsed);
    }
    return sends;
  }

  Sends send_beside(const std::function<void()>& read) {
    auto sender = std::async(std::launch::async, [this] { return send_for_a_while(); });
    while (sender.wait_for(Seconds(0)) != std::future_status::ready) read();
    return sender.get();
  }

  Scale scale_;
  Engine engine_;
  std::vector<Handle<Instance>> instances_;
  std::mt19937 random_{1};
  std::optional<Name> last_listed_;
  std::size_t listed_ = 0;
};

}  // namespace

Suite query_suite(const Fixture& fixture) {
  const auto host = std::make_shared<std::optional<InstanceHost>>();
  const auto trial = [host, &fixture](Trial (InstanceHost::*run)()) {
    return [host, &fixture, run] { return ((*host ? **host : host->emplace(fixture)).*run)(); };
  };
  constexpr const char* list = "queries: the whole list";
  constexpr const char* page = "queries: a page of 100";
  constexpr const char* look_up = "queries: a look-up by index";
  constexpr const char* alone = "queries: send, alone";
  constexpr const char* beside = "queries: send, beside pages and metrics";
  return {.benchmarks = {{list, "", trial(&InstanceHost::list)},
                         {page, "", trial(&InstanceHost::pages)},
                         {look_up, "", trial(&InstanceHost::look_ups)},
                         {"queries: one resource in the past", "",
                          trial(&InstanceHost::past_resources)},
                         {alone, "an event", trial(&InstanceHost::sends)},
                         {beside, "an event", trial(&InstanceHost::sends_beside_queries)},
                         {"queries: slowest send, alone", "", trial(&InstanceHost::slowest_send)},
                         {"queries: slowest send, beside whole reads", "",
                          trial(&InstanceHost::slowest_send_beside_whole_reads)}},
          .ratios = {{"page_vs_list", page, {list}, 200},
                     {"lookup_vs_list", look_up, {list}, 2000},
                     {"send_beside_queries", beside, {alone}, 0.7}}};
}

}  // namespace recount::bench
