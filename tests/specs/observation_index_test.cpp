// Checks that the index of the observations changes no answer, and saves a question from reading
// the objects that it does not need.
#include <atomic>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "engine/capture/import.hpp"
#include "engine/incident/query/stored_observations.hpp"
#include "engine/incident/why/why.hpp"
#include "engine/kinds/built_in.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/tool.hpp"

namespace recount::test {
namespace {

std::size_t count_indexes(const std::string& folder) {
  std::size_t count = 0;
  journal::Journal::open(folder, journal::Access::read)->read_attachment_indexes([&](const auto&) {
    return ++count > 0;
  });
  return count;
}

TEST(ObservationIndex, AJournalGivesTheSameAnswersWithoutIt) {
  const Scratch scratch;
  run_tool_json({"import", "-f", demo_capture, "--into", scratch / "indexed"});
  run_tool_json({"repair", "-f", scratch / "indexed", "--into", scratch / "plain"});
  ASSERT_EQ(count_indexes(scratch / "indexed"), 1U);
  ASSERT_EQ(count_indexes(scratch / "plain"), 0U);
  for (const Arguments& question : std::vector<Arguments>{{"why"},
                                                          {"why", "--at", "@40"},
                                                          {"audit"},
                                                          {"diff"},
                                                          {"timeline"},
                                                          {"timeline", "pods"}}) {
    EXPECT_EQ(run_tool_json(with_sources(question, {scratch / "indexed"})),
              run_tool_json(with_sources(question, {scratch / "plain"})))
        << question.front();
  }
}

TEST(ObservationIndex, WhyGivesTheSameAnswerOnSeveralThreads) {
  const Scratch scratch;
  // A made-up dump, in which one Pod in 500 has been evicted.
  std::string dump;
  for (int pod = 0; pod < 4000; ++pod) {
    dump += fmt::format(
        R"({{"apiVersion":"v1","kind":"Pod","metadata":{{"namespace":"n{}","name":"p{}"}},"status":{}}})"
        "\n",
        pod % 7, pod,
        pod % 500 == 0 ? R"({"phase":"Failed","reason":"Evicted"})" : R"({"phase":"Succeeded"})");
  }
  run_tool_json({"import", "-f", scratch.write("dump.json", dump), "--into", scratch / "j"});
  const nlohmann::json alone = run_tool_json({"why", "-f", scratch / "j", "--threads", "1"});
  EXPECT_EQ(alone["causes"].size(), 7U);
  EXPECT_EQ(run_tool_json({"why", "-f", scratch / "j", "--threads", "2"}), alone);
}

// Counts the entries that are read from the table of the attachments.
class AttachmentCountingStore final : public journal::Store {
 public:
  using Table = journal::Table;

  [[nodiscard]] std::optional<Entry> floor(Table table, std::uint64_t key) const override {
    reads += table == Table::attachments ? 1 : 0;
    return inner_->floor(table, key);
  }
  void scan(Table table, std::uint64_t key, const Visitor& visit) const override {
    inner_->scan(table, key, [&](std::uint64_t found, std::string_view value) {
      reads += table == Table::attachments ? 1 : 0;
      return visit(found, value);
    });
  }
  [[nodiscard]] std::uint64_t size_of(const Range& range) const override {
    return inner_->size_of(range);
  }
  void write(const Write& changes) override { inner_->write(changes); }
  void sync(journal::DurablePosition /*position*/) override {}

  mutable std::atomic<int> reads = 0;

 private:
  std::unique_ptr<Store> inner_ = journal::make_temp_store();
};

// A made-up watch of 40 Pods, each of which fills an entry of that table. The first 20 are deleted,
// and only the last one has a problem. The healthy ones are in another namespace, because `why`
// looks for recent changes in the namespace of a cause.
std::string watch_of_large_pods() {
  std::string watch;
  for (int step = 0; step < 60; ++step) {
    const int pod = step % 40;
    watch += fmt::format(
        R"({{"type":"{}","object":{{"apiVersion":"v1","kind":"Pod","metadata":{{"namespace":"{}",)"
        R"("name":"p{}","uid":"u{}","resourceVersion":"{}","creationTimestamp":"2026-01-01T00:00:00Z"}},)"
        R"("spec":{{"padding":[{}0]}},"status":{}}}}})"
        "\n",
        step < 40 ? "ADDED" : "DELETED", pod < 20 || pod == 39 ? "a" : "b", pod, pod, step + 1,
        fmt::format("{}", fmt::join(std::vector<std::string_view>(7000, "123456789,"), "")),
        pod == 39 ? R"({"phase":"Failed","reason":"Evicted"})"
                  : R"({"phase":"Running","conditions":[{"type":"Ready","status":"True"}]})");
  }
  return watch;
}

struct CountedAttachments : testing::Test {
  CountedAttachments() {
    capture::import({.sources = {scratch.write("watch.json", watch_of_large_pods())}}, adapters,
                    adapters.rules(), journal);
    store->reads = 0;
  }

  Scratch scratch;
  std::shared_ptr<AttachmentCountingStore> store = std::make_shared<AttachmentCountingStore>();
  journal::Journal journal{store, "j"};
  capture::AdapterRegistry adapters = kinds::built_in_adapters();
};

TEST_F(CountedAttachments, WhyReadsNeitherHealthyPodsNorDeletedOnes) {
  const incident::WhyAnswer answer =
      incident::why_at(journal, adapters.rules(), incident::Selection("", std::nullopt, {}),
                       incident::end_of_journal(journal), kinds::diagnosers());
  EXPECT_EQ(answer.examined, 20U);
  ASSERT_EQ(answer.causes.size(), 1U);
  EXPECT_EQ(answer.causes[0].subject.name.name, "p39");
  EXPECT_LE(store->reads, 5);
}

TEST_F(CountedAttachments, ReadingInAnyOrderDecompressesNoEntryMoreThanTwice) {
  std::vector<journal::Attachment> stored;
  journal.read_attachments(Sequence{1}, [&](Sequence sequence, std::string_view bytes) {
    stored.push_back({sequence, std::string(bytes)});
    return true;
  });
  const int entries = store->reads.exchange(0);
  ASSERT_GT(entries, 4);

  incident::AttachmentCache cache(journal, 2);
  for (std::size_t step = 0; step < 5 * stored.size(); ++step) {
    const auto& [sequence, bytes] = stored[step * 7 % stored.size()];
    ASSERT_TRUE(cache.read(sequence) == bytes) << number(sequence);
  }
  EXPECT_LE(store->reads, 2 * entries);
}

}  // namespace
}  // namespace recount::test
