#include <gmock/gmock.h>

#include <recount/matchers.hpp>
#include <recount/upkeep.hpp>

#include "kinds.hpp"

namespace frozen {
namespace {

using namespace std::chrono_literals;

constexpr Time start = std::chrono::sys_days(std::chrono::year(2026) / 1 / 1);
constexpr int fillings = 9000;  // enough for two packed frames

Ordered large_order() {
  return {.count = fillings,
          .is_urgent = true,
          .grade = Grade::fine,
          .note = "für \"Zoë\"\n",
          .patience = 48h,
          .expires = start + 72h,
          .parts = {{"lid", 65535}},
          .size = {3, 4},
          .shelves = {{"top", {-1, 2}}}};
}

}  // namespace

void write_journal(const std::filesystem::path& folder, bool is_pruned) {
  Time now = start;
  const auto clock = [&] { return now; };
  {
    Engine engine(folder, {.rules = all_rules(), .clock = clock, .snapshot_interval = 1000});
    drive_built_in_kinds(engine);
    const auto depot = engine.create<Depot>("yard", "main");
    const auto large = engine.create<Crate>("yard", "large", large_order());
    large.link(depot).check();
    large.send(Filled{1}, {.key = "first"}).check();
    engine.create<Crate>("yard", "late", Ordered{.count = 1}).link<Depot>("yard", "main").check();
    engine.create<Crate>("yard", "over", Ordered{.count = 1}, Filled{2});
    engine.create<Crate>("yard", "gone").remove().check();
    for (int batch = 0; batch < fillings / 100; ++batch) {
      now += 1s;
      engine.batch([&] {
        for (int filling = 0; filling < 100; ++filling) large.send(Filled{1}).check();
      });
    }
    engine.snapshot();
    engine.subscribe("billing", engine.head()).acknowledge();
  }
  if (is_pruned) prune(folder, {.through = Sequence{3000}, .rules = all_rules()});
  Engine engine(folder, {.rules = all_rules().choose("strict"), .clock = clock});
  engine.create<Crate>("yard", "last", Ordered{.count = 2}, Filled{1});
}

void resume_journal(const std::filesystem::path& folder) {
  Time now = start + 91s;
  Engine engine(folder, {.rules = all_rules().choose("strict"), .clock = [&] { return now; }});
  const Handle<Crate> large = engine.find<Crate>("yard", "large").value();
  EXPECT_EQ(large.data(), (Crate::Data{large_order(), fillings + 1, start + 90s}));
  EXPECT_THAT(engine.find<Crate>("yard", "late"), IsIn("Late"));
  EXPECT_THAT(engine.find<Crate>("yard", "over"), HasCondition("Ready", false));
  EXPECT_FALSE(engine.find<Crate>("yard", "gone"));
  EXPECT_EQ(engine.find<Depot>("yard", "main")->data(), (Depot::Data{2, 1, "late"}));
  EXPECT_LT(engine.at(start + 60s).find<Crate>("yard", "large")->data.filled, fillings);
  EXPECT_EQ(engine.subscribe("billing").next()->type, RecordType::ruleset);

  EXPECT_EQ(large.send(Filled{1}, {.key = "first"}), Outcome::applied);
  EXPECT_EQ(large.data().filled, fillings + 1);
  now = start + 73h;
  engine.tick();
  EXPECT_THAT(large, IsIn("Spoilt"));
  engine.close();
  EXPECT_TRUE(verify(folder, all_rules().choose("strict")).is_sound());
}

}  // namespace frozen
