#include <recount/test_kit.hpp>

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/replay/history_reader.hpp"
#include "engine/core/write/engine_impl.hpp"

namespace recount {
namespace {

std::string format_value(const core::Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return std::to_string(*number);
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? *text : "nothing";
}

}  // namespace

TestKit::TestKit(Rules rules, std::function<void(Runtime&)> add_reconcilers)
    : rules_(std::move(rules)),
      add_reconcilers_(std::move(add_reconcilers)),
      store_(journal::make_temp_store()) {
  restart();
}

void TestKit::advance(Duration duration) {
  const Time end = later_by(now_, duration);
  for (run_until_idle(); now_ < end; run_until_idle()) {
    now_ =
        std::min({end, engine().next_deadline().value_or(end), runtime().next_due().value_or(end)});
    engine().tick();
  }
}

void TestKit::restart(Duration downtime) {
  runtime_.reset();
  engine_.reset();
  now_ = later_by(now_, downtime);
  const auto clock = [this] { return now_; };
  const auto log = [this](const LogMessage& message) { log_.push_back(message); };
  engine_.emplace(store_, Engine::Options{.rules = rules_, .clock = clock, .log = log});
  runtime_.emplace(
      engine(),
      Runtime::Options{
          .on_failure = [this](const Runtime::Failure& failure) { failures_.push_back(failure); },
          .clock = clock});
  if (add_reconcilers_) add_reconcilers_(runtime());
}

void TestKit::restart(Rules rules) {
  rules_ = std::move(rules);
  restart();
}

std::vector<std::string> TestKit::replay_differences() {
  const std::string digest = engine().digest();
  const core::ReplayReport replayed =
      core::HistoryReader::verify(core::EngineImpl::of(engine()).journal(), rules_);
  std::vector<std::string> differences;
  for (const core::ReplayDifference& difference : replayed.differences) {
    if (!difference.nondeterminism) continue;
    differences.push_back(fmt::format("record {}: {} of {} was {}, and replays as {}",
                                      number(difference.sequence), difference.field,
                                      to_string(difference.name), format_value(difference.recorded),
                                      format_value(difference.replayed)));
  }
  if (differences.empty() && replayed.digest != digest) {
    differences.emplace_back("every status replays the same, but some resource's data does not");
  }
  return differences;
}

}  // namespace recount
