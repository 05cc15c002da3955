// Checks a provisioning request's invariants on random orders of events. A failure prints its seed.
#include <recount/matchers.hpp>

#include "tests/support/random.hpp"
#include "tests/support/request_kit.hpp"

namespace recount::provisioning {
namespace {

using enum Stage;
using test::RequestKit;

// Two requests whose children behave identically. Only `edited` gets invalid edits, and only its
// orders are carried out, for both requests.
struct RequestPair {
  explicit RequestPair(unsigned seed)
      : rng(seed),
        kind(seed % 2 == 0 ? Request::kind : Request::kind_of_2024),
        edited(kind),
        clean(kind) {}

  void both(const std::function<void(RequestKit&)>& act) {
    act(edited);
    act(clean);
  }

  void take_random_step() {
    const std::string reason =
        rng.one_of({"InProgress", "InProgress", "Completed", "Completed", "Completed", "Failed"});
    const bool holds = !rng.one_in(3);
    const auto remediation =
        rng.one_of({Policy::Remediation::inform, Policy::Remediation::enforce});
    const char* policy = rng.one_of({"ztp-t.a", "ztp-t.b"});
    const std::chrono::minutes delay(rng.below(40));
    const std::size_t choice = rng.below(8);
    if (choice == 0) edited.make_invalid_edit(static_cast<Stage>(rng.below(4)));
    if (choice == 1) edited.edit(), edited.failure.reset();
    if (choice == 2 && has_hardware) both([&](RequestKit& kit) { kit.hardware(reason); });
    if (choice == 3 && has_instance) both([&](RequestKit& kit) { kit.instance(reason); });
    if (choice == 4) both([&](RequestKit& kit) { kit.policy(holds, remediation, policy); });
    if (choice == 5) both([&](RequestKit& kit) { kit.cluster(holds); });
    if (choice == 6) both([&](RequestKit& kit) { kit.advance(delay); });
  }

  void carry_out_orders() {
    if (edited.orders(Order::apply_hardware) && !std::exchange(has_hardware, true))
      both([](RequestKit& kit) { kit.put<Hardware>({}); });
    if (edited.orders(Order::apply_instance) && !std::exchange(has_instance, true))
      both([](RequestKit& kit) { kit.put<ClusterInstance>({}); });
  }

  test::Random rng;
  std::string_view kind;
  RequestKit edited;
  RequestKit clean;
  bool has_hardware = false;
  bool has_instance = false;
};

void expect_ordered_existence(const Standing& standing) {
  const std::vector<Stage> chain{validation, rendering,  resources,    hardware_rendering,
                                 hardware,   processing, installation, configuration};
  for (std::size_t index = 1; index < chain.size(); ++index) {
    EXPECT_TRUE(standing.find(chain[index]) == nullptr ||
                standing.find(chain[index - 1]) != nullptr)
        << name_of(chain[index]);
  }
}

void expect_same_progress(const RequestPair& requests) {
  if (!requests.has_hardware) return;
  EXPECT_EQ(requests.edited.of(hardware), requests.clean.of(hardware));
  if (!requests.has_instance) return;
  for (const Stage stage : {processing, installation, configuration})
    EXPECT_EQ(requests.edited.of(stage), requests.clean.of(stage)) << name_of(stage);
  EXPECT_EQ(requests.edited.request.status().states[1], requests.clean.request.status().states[1]);
}

TEST(RequestProperties, InvalidInputStopsApplyingAndNeverTracking) {
  int tracked_while_invalid = 0;
  for (unsigned seed = 1; seed <= 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RequestPair requests(seed);
    RequestKit& edited = requests.edited;
    for (int turn = 0; turn < 150; ++turn) {
      requests.take_random_step();
      if (requests.rng.one_in(2)) continue;
      const Standing before = edited.standing();
      requests.both(&RequestKit::pass);
      const Standing after = edited.standing();

      expect_ordered_existence(after);
      for (const auto& [stage, condition] : before.conditions)
        ASSERT_NE(after.find(stage), nullptr);
      if (edited.failure) {
        ASSERT_THAT(orders(edited.request.data()), testing::IsEmpty());
        ASSERT_THAT(edited.request, IsIn("Invalid"));
        tracked_while_invalid += int{before.reason(installation) != after.reason(installation)};
      }
      if (edited.orders(Order::apply_instance)) {
        ASSERT_TRUE(after.is_true(hardware));
      }
      expect_same_progress(requests);
      requests.carry_out_orders();
    }
    EXPECT_THAT(edited.replay_differences(), testing::IsEmpty());
  }
  EXPECT_GT(tracked_while_invalid, 50);
}

}  // namespace
}  // namespace recount::provisioning
