#include "bench/shared_trials.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <future>
#include <iostream>
#include <list>
#include <optional>

#include <fmt/core.h>

#include <recount/postgres.hpp>
#include <recount/replica.hpp>

#include "bench/baselines/postgres_table.hpp"
#include "bench/trials.hpp"
#include "bench/workloads/flat.hpp"
#include "engine/cli/render/text.hpp"
#include "journal/shared/lease.hpp"

namespace recount::bench {
namespace {

constexpr std::chrono::seconds bench_lease(2);

std::string new_name() { return "bench_" + journal::random_token(); }

// A replica, which leads from the first call of `lead`.
class LinkReplica {
 public:
  LinkReplica(const SharedJournal& journal, const std::filesystem::path& cache)
      : replica_(cache, journal, {.rules = Rules::of<Link>()},
                 {.name = cache.filename(), .lease = bench_lease, .create = true}) {}

  Engine& lead() { return term_.emplace(replica_.lead().value()).engine(); }
  [[nodiscard]] Replica::Status status() const { return replica_.status(); }

 private:
  Replica replica_;
  std::optional<Term> term_;
};

Trial insert_rows(const Fixture& fixture, const std::string& connection) {
  PostgresTable table(connection, new_name());
  const Sent sent =
      send_from_threads(fixture, 1, [&](const AddressedEvent& next) { table.insert(next); });
  if (table.rows() != sent.events.size()) throw Error("PostgreSQL has the wrong number of rows");
  return {sent.elapsed, sent.events.size()};
}

Trial send_shared(const Fixture& fixture, const std::string& connection, std::size_t threads) {
  LinkReplica replica(postgres(connection, new_name()), fixture.temp_path());
  const LinkHost host(replica.lead(), fixture.scale().links);
  const Sent sent =
      send_from_threads(fixture, threads, [&](const AddressedEvent& next) { host.send(next); });
  expect_same("recount", host.states(), states_after(fixture.scale().links, sent.events));
  return {sent.elapsed, sent.events.size()};
}

// Each partition has one sender, so each send is a commit.
Trial commit_to_partitions(const Fixture& fixture, const std::string& connection,
                           std::uint32_t partitions) {
  const std::filesystem::path caches = fixture.temp_path();
  const SharedJournal journal = postgres(connection, new_name());
  const std::size_t links = fixture.scale().links;
  std::list<LinkReplica> replicas;
  std::vector<LinkHost> hosts;
  hosts.reserve(partitions);
  for (std::uint32_t number = 0; number < partitions; ++number)
    hosts.emplace_back(
        replicas.emplace_back(journal.partition(number), caches / std::to_string(number)).lead(),
        links / partitions + 1);
  const Sent sent = send_from_threads(fixture, partitions, [&](const AddressedEvent& next) {
    hosts[next.link % partitions].send({next.link / partitions, next.event});
  });
  std::vector<LinkState> states(links);
  for (std::size_t partition = 0; partition < partitions; ++partition) {
    const std::vector<LinkState> own = hosts[partition].states();
    for (std::size_t link = partition; link < links; link += partitions)
      states[link] = own[link / partitions];
  }
  expect_same("recount", states, states_after(links, sent.events));
  return {sent.elapsed, sent.events.size()};
}

// Measures from the signal until the standby has acknowledged a send. With no signal, it measures
// how long a new standby takes to become warm.
Trial take_over(const Fixture& fixture, const std::string& connection, std::optional<int> signal) {
  const std::filesystem::path caches = fixture.temp_path();
  const std::string name = new_name();
  const std::string command =
      fmt::format("exec {} --lead {} {} {} {}",
                  cli::shell_quote(std::filesystem::read_symlink("/proc/self/exe").string()),
                  cli::shell_quote(connection), name,
                  cli::shell_quote((caches / "leader").string()), fixture.scale().links);
  // NOLINTNEXTLINE(cert-env33-c): every word is quoted
  const std::unique_ptr<FILE, int (*)(FILE*)> leader(popen(command.c_str(), "r"), pclose);
  std::array<char, 32> line{};
  if (!leader || std::fgets(line.data(), line.size(), leader.get()) == nullptr)
    throw Error("the leader did not start");
  const pid_t process = std::stoi(line.data());

  std::optional<LinkReplica> standby;
  std::future<Engine*> engine;
  const Seconds until_warm = time_of([&] {
    try {
      standby.emplace(postgres(connection, name), caches / "standby");
    } catch (const Error&) {
      kill(process, SIGKILL);
      throw;
    }
    engine = std::async(std::launch::async, [&] { return &standby->lead(); });
    while (!standby->status().is_warm &&
           engine.wait_for(std::chrono::milliseconds(1)) == std::future_status::timeout)
      continue;
  });
  Engine* taken = nullptr;
  const Seconds until_send = time_of([&] {
    kill(process, signal.value_or(SIGTERM));
    taken = engine.get();
    taken->find<Link>("lab", "link-0").value().send(Probed{true}).check();
  });
  if (taken->counters().resources != fixture.scale().links)
    throw Error("the new leader has the wrong number of links");
  return {signal ? until_send : until_warm};
}

}  // namespace

void add_shared_journal(Suite& suite, const Fixture& fixture, const std::string& connection) {
  const char* baseline = "shared: PostgreSQL, a row a commit";
  const char* one_thread = "shared: send";
  const char* many_threads = "shared: send from 32 threads";
  const auto add = [&](const std::string& name, const char* item, auto trial, auto... arguments) {
    suite.benchmarks.push_back(
        {name, item, [=, &fixture] { return trial(fixture, connection, arguments...); }});
  };
  add(one_thread, "an event", send_shared, 1U);
  add(baseline, "an event", insert_rows);
  add(many_threads, "an event", send_shared, 32U);
  for (const std::uint32_t partitions : {1U, 2U, 8U})
    add("shared: " + cli::format_count(partitions, "partition"), "a commit", commit_to_partitions,
        partitions);
  add("shared: a new standby becomes warm", "", take_over, std::nullopt);
  add("shared: takeover after a clean stop", "", take_over, SIGTERM);
  add(fmt::format("shared: takeover after a kill, {} s lease", bench_lease.count()), "", take_over,
      SIGKILL);
  suite.ratios.push_back({"shared_send_vs_postgres", one_thread, {baseline}, 0.8});
  suite.ratios.push_back({"shared_send32_vs_postgres", many_threads, {baseline}, 8});
}

std::string describe_log_sizes(const Fixture& fixture, const std::string& connection) {
  LinkReplica replica(postgres(connection, new_name()), fixture.temp_path());
  LinkHost host(replica.lead(), fixture.scale().links);
  const auto growth_of = [&](const std::string& table, const auto& work) {
    const std::string query = fmt::format("SELECT pg_total_relation_size('recount.{}')", table);
    const std::size_t before = query_number(connection, query);
    work();
    return static_cast<double>(query_number(connection, query) - before);
  };
  const auto events = fixture.events().first(fixture.scale().appended / 50);
  const double commits = growth_of("entries", [&] {
    for (const AddressedEvent& next : events) host.send(next);
  });
  const auto rest = fixture.events().subspan(events.size(), fixture.scale().appended);
  const double batches = growth_of("entries", [&] { host.send_in_batches(rest); });
  const double snapshot = growth_of("seeds", [&] { host.engine().snapshot(); });
  return fmt::format(
      "In PostgreSQL, an event takes {:.0f} bytes as a commit of its own, and {:.0f} in a batch of "
      "{}. A snapshot takes {:.0f} bytes a resource.",
      commits / static_cast<double>(events.size()), batches / static_cast<double>(rest.size()),
      batch_size, snapshot / static_cast<double>(fixture.scale().links));
}

void lead_until_signal(const std::string& connection, const std::string& name,
                       const std::filesystem::path& cache, std::size_t links) {
  sigset_t signals{};
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  LinkReplica replica(postgres(connection, name), cache);
  const LinkHost host(replica.lead(), links);
  std::cout << getpid() << '\n' << std::flush;
  int received = 0;
  sigwait(&signals, &received);
}

}  // namespace recount::bench
