// Corrupts, truncates and deletes each file of a journal that has no writer, and checks that the
// damage never goes unnoticed.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <recount/upkeep.hpp>

#include "tests/support/host.hpp"
#include "tests/support/journals.hpp"
#include "tests/support/logs.hpp"

namespace recount::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

struct Corruption {
  std::string what;
  std::optional<std::string> bytes;  // the file's new contents, or nothing to delete the file
};

std::vector<Corruption> corruptions_of(const fs::path& file) {
  std::vector<Corruption> corruptions{{"deleted"}};
  const std::string bytes = read_file(file);
  // RocksDB never reads its OPTIONS files back, so deleting them is the only case worth trying.
  if (bytes.empty() || file.filename().string().starts_with("OPTIONS")) return corruptions;
  const std::size_t used = file.extension() == ".log" ? used_size(file) : bytes.size();
  for (const std::size_t at :
       std::set<std::size_t>{0, used / 2, used * 9 / 10, used - 1, bytes.size() - 1}) {
    corruptions.push_back({fmt::format("cut at {}", at), bytes.substr(0, at)});
    corruptions.push_back({fmt::format("changed at {}", at), bytes});
    corruptions.back().bytes->at(at) ^= 0x10;
  }
  return corruptions;
}

// Builds a journal that has a base, packed frames, a snapshot and commits, and whose last write
// moves a cursor. If the parameter is true, the journal is copied while it is still open, as a
// killed writer would leave it.
class Damage : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    add_entries(*host, 9000);
    host.close();
    prune(host.folder(), {.through = Sequence{4500}, .rules = ledger_rules()});
    host.reopen(ledger_rules());
    Subscription subscription = host->subscribe("mirror", host->base());
    host->snapshot();
    host->create<Volume>("", "v", Requested{"n"});
    add_entries(*host, 1500);
    std::ignore = subscription.next();
    subscription.acknowledge();
    digest = host->digest();
    head = host->head();
    cursors = host->cursors();
    if (const bool is_killed = GetParam(); !is_killed) host.close();
    fs::copy(host.folder(), pristine / "j", fs::copy_options::recursive);
  }

  // Returns true if the journal opened.
  bool expect_intact_or_refused(const Scratch& scratch) const {
    const auto before = scratch.contents();
    try {
      Engine engine(scratch / "j", {.rules = ledger_rules(), .clock = [] { return start; }});
      EXPECT_EQ(engine.digest(), digest);
      EXPECT_EQ(engine.head(), head);
      EXPECT_EQ(engine.base(), Sequence{4500});
      EXPECT_EQ(engine.cursors(), cursors);
      return true;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr(scratch / "j"));
      EXPECT_TRUE(scratch.contents() == before) << "a refused open changed files: " << error.what();
      return false;
    }
  }

  void expect_repair_reports_losses(const Scratch& scratch) const {
    const auto before = scratch.contents();
    const Scratch other;
    try {
      const Repair saved = repair(scratch / "j", other / "j");
      EXPECT_EQ(digest_at(other / "j"), digest_at(pristine / "j", saved.head));
      EXPECT_EQ(saved.lost_changes.value_or(Repair::Loss{head + 1, head}).first, saved.head + 1);
      EXPECT_EQ(saved.lost_changes.value_or(Repair::Loss{head + 1, head}).last, head);
      EXPECT_EQ(saved.lost_history ? saved.lost_history->last : Sequence{4500}, saved.base);
      EXPECT_TRUE(info(other / "j").cursors == cursors || saved.lost_cursors ||
                  !saved.remarks.empty());
    } catch (const DamageError& error) {
      EXPECT_THAT(error.what(), HasSubstr("nothing can be saved"));
    }
    EXPECT_TRUE(scratch.contents() == before);
  }

  Host host{ledger_rules()};
  Scratch pristine;
  std::string digest;
  Sequence head{};
  journal::Cursors cursors;
};

TEST_P(Damage, NeverOpensWithRecordsMissingAndRepairReportsEveryLoss) {
  std::map<bool, int> count_by_opened;
  for (const auto& file : fs::recursive_directory_iterator(pristine.path())) {
    if (!file.is_regular_file()) continue;
    const fs::path name = file.path().lexically_relative(pristine.path());
    for (const auto& [what, bytes] : corruptions_of(file)) {
      SCOPED_TRACE(name.string() + ' ' + what);
      const Scratch scratch;
      fs::copy(pristine.path(), scratch.path(), fs::copy_options::recursive);
      bytes ? write_file(scratch.path() / name, *bytes) : void(fs::remove(scratch.path() / name));
      const bool is_sound = verify(scratch / "j", ledger_rules()).is_sound();
      if (!is_sound) expect_repair_reports_losses(scratch);
      const bool opens = expect_intact_or_refused(scratch);
      EXPECT_TRUE(opens || !is_sound) << "verify passed a journal that does not open";
      ++count_by_opened[opens];
    }
  }
  std::cout << count_by_opened[true] << " damaged journals opened intact, and "
            << count_by_opened[false] << " were refused\n";
  EXPECT_GT(count_by_opened[true], 10);
  EXPECT_GT(count_by_opened[false], 40);
}

INSTANTIATE_TEST_SUITE_P(AtRest, Damage, testing::Bool(),
                         [](const auto& given) { return given.param ? "Killed" : "Closed"; });

}  // namespace
}  // namespace recount::test
