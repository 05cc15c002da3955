// The part of the simulated host that opens the journal, with the same release or with another.

#include <algorithm>

#include <recount/upkeep.hpp>

#include "engine/core/storage/clock_note.hpp"
#include "tests/simulation/host.hpp"
#include "tests/support/scratch.hpp"

namespace recount::test {
namespace {

std::map<std::string, std::string> files_in(const std::filesystem::path& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path()] = read_file(entry.path());
  }
  return files;
}

}  // namespace

void SimulatedHost::choose_release(Random& rng) {
  const std::size_t next = std::min(release_ + 1, releases.size() - 1);
  const std::size_t previous = std::max<std::size_t>(release_, 1) - 1;
  release_ = rng.one_of(
      {next, next, previous, previous, rng.below(releases.size()), rng.below(releases.size())});
}

// Does what an operator would. If the release is refused, the release that last wrote the journal
// takes a checkpoint. If it is still refused, the host goes back to that release.
void SimulatedHost::open(const StageObserver& begin) {
  const std::optional<std::size_t> before = model_.last_release();
  check_tenants_are_erased();
  if (!try_open(begin)) {
    begin(Stage::checkpoint);
    const std::size_t writer = take_checkpoint();
    if (!try_open(begin)) {
      ++counts_->abandoned_deploys;
      release_ = writer;
      require(try_open(begin), "the release that took a checkpoint opens the journal");
    }
  }
  if (before && release_ != before) ++(release_ > before ? counts_->deploys : counts_->rollbacks);
  check_recovery();
}

// Returns false if the release is refused.
bool SimulatedHost::try_open(const StageObserver& begin) {
  const bool exists = std::filesystem::exists(folder_ / "FORMAT");
  const bool is_deploy = exists && model_.last_release() != release_;
  const std::vector<Time> times = clock_.opening_times(
      exists && clock_.may_be_far_from_journal() ? info(folder_).last_time : std::nullopt);
  begin(is_of_format_1() ? Stage::migration : is_deploy ? Stage::deploy : Stage::recovery);
  DeployReport predicted;
  if (is_deploy) {
    const auto files = files_in(folder_);
    predicted = preview(folder_, rules(), {.now = times.front()});
    if (!predicted.refusal.empty()) check_refusal(predicted.refusal);
    require(files == files_in(folder_), "a preview and a refused open change no file");
    if (!predicted.refusal.empty()) return false;
  }

  const Model before = model_;
  model_.begin_open(release_, times);
  ends_in_snapshot_ = false;
  opened_releases_.insert(release_);
  start_engine();
  now_ = engine().now();
  require(std::ranges::count(times, now_) > 0,
          "a gap of up to a year is downtime, and a longer one is a leap");
  clock_.start_run(now_);
  model_.check_recovered(before, read_state(), now_);
  require(now_ != times.front() || !is_deploy ||
              predicted.changed_resources == engine().deploy_report().changed_resources,
          "a preview counts the resources that the deploy changes");
  return true;
}

void SimulatedHost::start_engine() {
  engine_.emplace(
      folder_,
      Engine::Options{.rules = rules(), .snapshot_interval = 2000, .retention = retention_},
      core::SystemClocks{.wall = [this] { return clock_.wall(); },
                         .boot = [this] { return clock_.boot(); }});
}

void SimulatedHost::check_refusal(const std::string& refusal) {
  require(!ends_in_snapshot_ || model_.may_have_unknown_state(release_),
          "after a close or a checkpoint, a release that knows every state opens: " + refusal);
  try {
    start_engine();
  } catch (const VersionError&) {
    ++counts_->refusals;
    return;
  }
  throw BrokenGuarantee("an open is refused if its preview is: " + refusal);
}

// A crash may have hidden whether a deploy took place, so there can be several candidates for the
// last writer. Returns the one that was accepted.
std::size_t SimulatedHost::take_checkpoint() {
  std::string refusals;
  for (const std::size_t candidate : model_.possible_releases()) {
    try {
      checkpoint(folder_, Build::of(candidate).rules());
    } catch (const VersionError& error) {
      refusals += std::string("\n") + error.what();
      continue;
    }
    ends_in_snapshot_ = true;
    ++counts_->checkpoints;
    return candidate;
  }
  throw BrokenGuarantee("the release that last wrote the journal can take a checkpoint" + refusals);
}

void SimulatedHost::close() {
  engine().close();
  ends_in_snapshot_ = true;
  stop();
}

bool SimulatedHost::is_of_format_1() const {
  return read_file(folder_ / "FORMAT") == "recount journal 1\n";
}

bool SimulatedHost::has_forgotten_revision() const {
  return std::ranges::count(opened_releases_, releases.at(release_).revision,
                            [](std::size_t release) { return releases.at(release).revision; }) > 1;
}

// Other code at the same revision does not reproduce the records, but that is not damage.
void SimulatedHost::check_verifies(const std::filesystem::path& folder,
                                   const std::set<std::string>& digests) const {
  const Verification checked = verify(folder, rules());
  for (const Verification::Fault& fault : checked.faults)
    require(fault.is_in_rules && has_forgotten_revision(), "it verifies: " + fault.message);
  require(!checked.is_sound() || digests.contains(checked.digest),
          "a replay gives the same digest");
  require(std::ranges::all_of(checked.unchecked, &Verification::Span::is_for_erasure) ||
              opened_releases_.size() > 1,
          "one release checks all its own records");
}

}  // namespace recount::test
