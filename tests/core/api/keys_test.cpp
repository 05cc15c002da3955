// The idempotency keys of batches, creations and removals.
#include <gmock/gmock.h>

#include "tests/support/host.hpp"
#include "tests/support/journals.hpp"

namespace recount::test {
namespace {

using namespace std::chrono_literals;

TEST(KeyedCalls, RunOnceAcrossARestartAndUntilTheKeyExpires) {
  Host host(ledger_rules());
  int runs = 0;
  const auto transfer = [&] {
    return host->batch({.key = "transfer"}, [&] {
      add_entries(*host, 2);
      if (++runs == 1) throw std::domain_error("the first try fails");
    });
  };
  EXPECT_THROW(transfer(), std::domain_error);
  EXPECT_TRUE(transfer());
  const Incarnation created =
      host->create<Volume>("", "v", {.key = "c"}, Requested{"n"}).incarnation();
  const Outcome removal = host->find<Volume>("", "v").value().remove({.key = "r"});
  const Sequence head = host->head();

  host.reopen(ledger_rules());
  EXPECT_FALSE(transfer());
  const auto again = host->create<Volume>("", "v", {.key = "c"}, Requested{"n"});
  EXPECT_EQ(again.incarnation(), created);
  const Outcome repeat = again.remove({.key = "r"});
  EXPECT_TRUE(repeat == Outcome::applied && repeat.is_repeat && !removal.is_repeat);
  EXPECT_EQ(repeat.sequence, removal.sequence);
  EXPECT_EQ(host->head(), head);
  EXPECT_EQ(host->ensure<Ledger>("", "l").data().entries, 2);

  host.advance(25h);
  EXPECT_TRUE(transfer());
}

TEST(KeyedCalls, RefuseAKeyOfAnotherRequest) {
  Host host(ledger_rules());
  const auto volume = host->create<Volume>("", "v", {.key = "c"}, Requested{"n"});
  host->batch({.key = "b"}, [] {});
  volume.send(PathLost{}, {.key = "s"}).check();
  host->create<Volume>("", "w").remove({.key = "r"}).check();
  EXPECT_THROW(host->create<Volume>("", "x", {.key = "c"}, Requested{"n"}), UsageError);
  EXPECT_THROW(host->create<Volume>("", "v", {.key = "c"}, Requested{"m"}), UsageError);
  EXPECT_THROW(std::ignore = volume.send(PathLost{}, {.key = "b"}), UsageError);
  EXPECT_THROW(host->batch({.key = "s"}, [] {}), UsageError);
  EXPECT_THROW(std::ignore = volume.remove({.key = "r"}), UsageError);
  EXPECT_THROW(std::ignore = volume.terminate({.key = "r"}), UsageError);
}

}  // namespace
}  // namespace recount::test
