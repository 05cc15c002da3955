// Checks the order, the limits and the errors of a Pipeline, with jobs that do nothing else.
#include "engine/capture/io/pipeline.hpp"

#include <atomic>
#include <latch>
#include <numeric>
#include <stdexcept>

#include <gmock/gmock.h>

namespace recount::test {
namespace {

using capture::Pipeline;

struct Stages {
  std::function<void()> prepare = [] {};
  std::function<void()> apply = [] {};
  std::function<void()> store = [] {};
};

Pipeline::SizedJob job_of(Stages stages, std::size_t bytes = Pipeline::bytes_per_job) {
  struct Job final : Pipeline::Job {
    explicit Job(Stages given) : own(std::move(given)) {}
    void prepare() override { own.prepare(); }
    void apply() override { own.apply(); }
    void store() override { own.store(); }
    Stages own;
  };
  return {std::make_unique<Job>(std::move(stages)), bytes};
}

// Each of the two jobs can finish its first stage only while the other is in it too.
TEST(Pipeline, TheEarlierJobsErrorWinsWhicheverThreadHasIt) {
  Pipeline pipeline(2);
  std::latch both(2);
  const auto produce = [&] {
    pipeline.submit(job_of({.prepare = [&] { both.arrive_and_wait(); },
                            .store = [] { throw std::range_error("earlier"); }}));
    pipeline.submit(job_of({.prepare = [&] {
      both.arrive_and_wait();
      throw std::logic_error("later");
    }}));
    throw std::logic_error("latest");
  };
  EXPECT_THROW(pipeline.run(produce), std::range_error);
}

TEST(Pipeline, JobsAreAppliedAndStoredInOrder) {
  constexpr int count = 500;
  std::vector<int> applied;
  std::vector<int> stored;
  int made = 0;
  const auto next = [&] {
    const int index = made++;
    return job_of({.apply = [&, index] { applied.push_back(index); },
                   .store = [&, index] { stored.push_back(index); }});
  };
  Pipeline pipeline(5);
  pipeline.run([&] {
    pipeline.pull([&] { return made < count / 2 ? next() : Pipeline::SizedJob(); });
    while (made < count) pipeline.submit(next());
  });
  std::vector<int> expected(count);
  std::iota(expected.begin(), expected.end(), 0);
  EXPECT_EQ(applied, expected);
  EXPECT_EQ(stored, expected);
}

TEST(Pipeline, NoJobIsMadeWhileAVeryLargeOneIsUnfinished) {
  constexpr std::size_t large = 64U << 20U;
  int made = 0;
  std::atomic<int> stored = 0;
  const auto next = [&] {
    EXPECT_EQ(stored, made++);
    return job_of({.store = [&] { ++stored; }}, large);
  };
  Pipeline pipeline(5);
  pipeline.run([&] {
    pipeline.pull([&] { return made < 20 ? next() : Pipeline::SizedJob(); });
    while (made < 40) pipeline.submit(next());
  });
  EXPECT_EQ(stored, 40);
}

}  // namespace
}  // namespace recount::test
