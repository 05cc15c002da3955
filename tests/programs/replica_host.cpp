// A replica for the tests in tests/postgres. Its argument is a JSON object of options. It answers
// each JSON request on its standard input with one line, and stops cleanly at the end of that
// input.

#include <csignal>
#include <iostream>
#include <mutex>
#include <thread>
#include <tuple>

#include <nlohmann/json.hpp>

#include <recount/partitioned_replica.hpp>
#include <recount/postgres.hpp>

#include "journal/shared/lease.hpp"
#include "tests/simulation/build.hpp"
#include "tests/support/ledger.hpp"

namespace recount::test {
namespace {

using nlohmann::json;
using WithEngine = std::function<bool(const std::string&, const std::function<void(Engine&)>&)>;

void print(const json& line) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::cout << line << '\n' << std::flush;
}

json json_of(const Replica::Status& status) {
  return {{"leads", status.is_leader},
          {"ready", status.is_ready},
          {"warm", status.is_warm},
          {"epoch", status.epoch},
          {"lag", status.lag},
          {"problem", status.problem},
          {"leader", status.leader.value_or(LeaderInfo()).name}};
}

json run(Engine& engine, const Build& build, const json& request) {
  const std::string verb = request.at("do");
  const std::string name = request.value("name", "sum");
  if (verb == "add") {
    const std::string key = request.at("key");
    return number(engine.ensure<Ledger>("", name).send(ImpureRead{}, {.key = key}).sequence);
  }
  if (verb == "sum") return engine.ensure<Ledger>("", name).data().balance;
  if (verb == "snapshot") engine.snapshot();
  if (verb == "work") {
    build.add_worker(engine, name);
    for (const Order order : {Order::start, Order::come_up, Order::work})
      std::ignore = build.send(engine, name, order);
  }
  json work = json::object();
  for (const auto& [worker, state] : build.read(engine).workers) work[worker] = state.work;
  return {{"digest", engine.digest()},
          {"head", number(engine.head())},
          {"base", number(engine.base())},
          {"work", work}};
}

// The engine was in its term at some moment between `began` and `ended`.
void serve(const Build& build, const WithEngine& with_engine,
           const std::function<json(const std::string&)>& status) {
  const auto now = [] { return journal::LeaseClock::system().now().count(); };
  print({{"id", 0}});
  for (std::string line; std::getline(std::cin, line);) {
    const json request = json::parse(line);
    const std::string name = request.value("name", "sum");
    json answer{{"id", request.at("id")}, {"status", status(name)}, {"began", now()}};
    try {
      if (request.at("do") != "status")
        with_engine(name, [&](Engine& engine) { answer["result"] = run(engine, build, request); });
    } catch (const Deposed& error) {
      answer["deposed"] = error.what();
    }
    answer["ended"] = now();
    answer["status_after"] = status(name);
    print(answer);
  }
}

[[noreturn]] void exit_with(const std::exception& error) {
  std::string type = "other";
  if (dynamic_cast<const Diverged*>(&error) != nullptr) type = "Diverged";
  if (dynamic_cast<const WrongJournal*>(&error) != nullptr) type = "WrongJournal";
  if (dynamic_cast<const UnsafeServer*>(&error) != nullptr) type = "UnsafeServer";
  if (dynamic_cast<const Unavailable*>(&error) != nullptr) type = "Unavailable";
  if (dynamic_cast<const VersionError*>(&error) != nullptr) type = "VersionError";
  if (dynamic_cast<const DamageError*>(&error) != nullptr) type = "DamageError";
  print({{"error", type}, {"message", error.what()}});
  std::_Exit(1);
}

std::jthread in_background(std::function<void(const std::stop_token&)> work) {
  return std::jthread([work = std::move(work)](const std::stop_token& stop) {
    try {
      work(stop);
    } catch (const std::exception& error) {
      exit_with(error);
    }
  });
}

void run_host(const json& given) {
  const Build& build = Build::of(given.value("release", 0U));
  const std::string cache = given.at("cache");
  const SharedJournal journal = postgres(given.at("database"), given.at("journal"));
  Engine::Options engine_options{.rules = build.rules()};
  if (given.contains("bytes")) engine_options.retention.bytes = given["bytes"];
  const Replica::Options options{
      .name = given.at("name"),
      .lease = std::chrono::milliseconds(given.at("lease_ms")),
      .create = given.value("create", true),
      .trust_server = given.value("trust", false),
      .address = "at-" + given.at("name").get<std::string>(),
      .on_problem = [](const std::string& problem) { print({{"problem", problem}}); }};
  if (given.contains("partitions")) {
    PartitionedReplica replica(cache, journal, engine_options, options,
                               {.partitions = given["partitions"]});
    const std::jthread runner =
        in_background([&](const std::stop_token& stop) { replica.run(stop); });
    return serve(build, std::bind_front(&PartitionedReplica::with_engine, &replica),
                 [&](const std::string& key) {
                   json status = json_of(replica.status()[replica.partition_of(key)]);
                   status["leader"] = replica.leader_of(key).value_or(LeaderInfo()).name;
                   status["partition"] = replica.partition_of(key);
                   for (const auto& [number, held] : replica.status())
                     status[held.is_leader ? "led" : "followed"].push_back(number);
                   return status;
                 });
  }
  Replica replica(cache, journal, engine_options, options);
  const std::jthread runner = in_background([&](const std::stop_token& stop) {
    while (const std::optional<Term> term = replica.lead(stop)) term->wait(stop);
  });
  serve(
      build, [&](const std::string& /*key*/, const auto& use) { return replica.with_engine(use); },
      [&](const std::string& /*key*/) { return json_of(replica.status()); });
}

}  // namespace
}  // namespace recount::test

// NOLINTNEXTLINE(bugprone-exception-escape): the test also notices a crash
int main(int /*argc*/, char** argv) try {
  // A test fills the disk by limiting the size of files.
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  recount::test::impure_input = 1;
  recount::test::run_host(nlohmann::json::parse(argv[1]));
} catch (const std::exception& error) {
  recount::test::exit_with(error);
}
