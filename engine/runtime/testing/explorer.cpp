#include <recount/explorer.hpp>

#include <algorithm>
#include <ostream>
#include <set>

#include <fmt/format.h>

#include "engine/core/model/schema.hpp"
#include "engine/runtime/testing/value_generator.hpp"
#include "engine/runtime/testing/walk.hpp"

namespace recount {
namespace {

using runtime::Participant;
using runtime::Plan;
using runtime::Step;
using runtime::Walk;

// The explored resource, two children of each of its child kinds, and children for one of each
// pair.
std::vector<Participant> participants_for(const Definition& machine) {
  constexpr std::size_t children_of_a_kind = 2;
  std::vector<Participant> participants{{&machine, make_name(machine.name, "", "it")}};
  const auto add_children = [&](std::size_t parent) {
    for (const detail::EventType& event : participants[parent].machine->events) {
      for (std::size_t copy = 0; event.child != nullptr && copy < children_of_a_kind; ++copy)
        participants.push_back(
            {event.child,
             make_name(event.child->name, "", fmt::format("it-{}", participants.size() - 1)),
             parent});
    }
  };
  add_children(0);
  for (std::size_t child = 1, end = participants.size(); child < end; child += children_of_a_kind)
    add_children(child);
  return participants;
}

// Adds to the host's words some strings that guards often look for: a child's name and the
// condition types.
std::vector<std::string> words_for(const Rules& rules, std::span<const Participant> participants,
                                   std::vector<std::string> words) {
  words.push_back(participants.back().name.name);
  words.emplace_back("a");
  for (const Definition* machine : rules.machines()) {
    for (const ConditionType& type : machine->conditions) words.emplace_back(type.name);
  }
  return words;
}

std::string to_text(const Step& step, std::span<const Participant> participants) {
  const Participant& participant = participants[step.participant];
  if (step.type == Step::Type::wait)
    return fmt::format("wait {}s", step.delay / std::chrono::seconds(1));
  if (step.type == Step::Type::remove) return "remove " + to_string(participant.name);
  const detail::EventType& event = participant.machine->events[step.event];
  return fmt::format("send {} {}{{{}}}", to_string(participant.name), event.tag.name,
                     core::join(core::decode_fields(step.bytes, event.schema(event.tag.version))));
}

std::string to_text(const detail::RowType& row) {
  std::string_view guard = row.guard.substr(0, row.guard.find('<'));
  guard.remove_prefix(guard.find_last_of(":&") + 1);
  return fmt::format("{}, {}{} -> {}", row.from, row.event,
                     guard.empty() ? "" : fmt::format(" [{}]", guard),
                     row.to.empty() ? "Stay" : row.to);
}

// The state of one `Explorer::run`. It is a coverage-guided search: `corpus_` keeps each plan that
// reached a new row, cut off at that row, and most walks extend one of those plans.
class Search {
 public:
  Search(const Definition& machine, const Explorer::Options& options,
         std::span<const detail::Invariant> invariants, std::span<const detail::Example> examples)
      : options_(&options),
        invariants_(invariants),
        examples_(examples),
        rules_(Rules().add(machine)),
        participants_(participants_for(machine)),
        generator_(options.seed, words_for(rules_, participants_, options.words)),
        rows_taken_(machine.rows.size()) {
    for (const std::string& profile : options.profiles) rules_.choose(profile);
  }

  void walk_once() {
    const Plan plan = extend(choose_prefix());
    Walk walk(rules_, participants_, invariants_);
    const std::optional<std::string> breach = walk.run(plan);
    for (const auto& [row, steps] : walk.rows_taken()) {
      if (rows_taken_[row]) continue;
      rows_taken_[row] = true;
      corpus_.push_back(plan);
      corpus_.back().steps.resize(steps);
    }
    if (breach && std::ranges::count(broken_, *breach, &Exploration::Breach::invariant) == 0)
      broken_.push_back(describe(*breach, shrink(plan, *breach)));
  }

  [[nodiscard]] Exploration result() const {
    const Definition& machine = *participants_.front().machine;
    Exploration found{.rows = machine.rows.size(), .broken = broken_};
    std::set<std::string_view> entered;
    for (std::size_t row = 0; row < rows_taken_.size(); ++row) {
      if (rows_taken_[row]) entered.insert(machine.rows[row].to);
      if (!rows_taken_[row]) found.rows_never_taken.push_back(to_text(machine.rows[row]));
    }
    for (const detail::StateType& state : machine.states.subspan(machine.regions)) {
      if (!entered.contains(state.name)) found.states_never_reached.emplace_back(state.name);
    }
    return found;
  }

 private:
  // Chooses the plan that the next walk extends. It prefers recent plans, because they are the most
  // likely to lead to new rows.
  Plan choose_prefix() {
    if (corpus_.empty() || generator_.below(4) == 0)
      return {.origin =
                  options_->observes ? static_cast<Origin>(generator_.below(3)) : Origin::driven};
    return corpus_[std::max(generator_.below(corpus_.size()), generator_.below(corpus_.size()))];
  }

  // Appends random steps. Each walk uses only a random subset of the events, so that an event that
  // leads to a final state does not cut every walk short.
  Plan extend(Plan plan) {
    std::vector<Step> candidates{{.type = Step::Type::wait}};
    for (std::size_t participant = 0; participant < participants_.size(); ++participant) {
      if (participant > 0 && generator_.below(4) == 0)
        candidates.push_back({Step::Type::remove, participant});
      for (std::size_t event = 0; event < participants_[participant].machine->events.size();
           ++event) {
        if (!participants_[participant].machine->events[event].is_child && generator_.below(2) == 0)
          candidates.insert(candidates.end(), participant == 0 ? 2 : 1,
                            {Step::Type::send, participant, event});
      }
    }
    generator_.choose_words();
    Time now = Walk::start;
    for (const Step& step : plan.steps) now += step.delay;
    for (std::size_t left = options_->steps; left > 0; --left) {
      Step& step = plan.steps.emplace_back(candidates[generator_.below(candidates.size())]);
      if (step.type == Step::Type::wait) now += step.delay = generator_.duration();
      if (step.type == Step::Type::send)
        step.bytes = generate_event(*participants_[step.participant].machine, step.event, now);
    }
    return plan;
  }

  std::string generate_event(const Definition& machine, std::size_t event, Time now) {
    std::vector<const std::string*> examples;
    for (const detail::Example& example : examples_) {
      if (example.machine == &machine && example.event == event) examples.push_back(&example.bytes);
    }
    if (!examples.empty() && generator_.below(4) != 0)
      return *examples[generator_.below(examples.size())];
    const detail::EventType& type = machine.events[event];
    auto [schema, is_new] = schemas_.try_emplace(&type);
    if (is_new) schema->second = type.schema(type.tag.version);
    return generator_.value(schema->second, now);
  }

  // Removes runs of steps, and then single steps, for as long as the same invariant still breaks.
  [[nodiscard]] Plan shrink(Plan plan, const std::string& breach) const {
    for (std::size_t width = plan.steps.size(); width > 0;) {
      const std::size_t before = plan.steps.size();
      for (std::size_t end = before; end >= width; end -= width) {
        Plan shorter = plan;
        const auto last = shorter.steps.begin() + static_cast<std::ptrdiff_t>(end);
        shorter.steps.erase(last - static_cast<std::ptrdiff_t>(width), last);
        if (Walk(rules_, participants_, invariants_).run(shorter) == breach)
          plan = std::move(shorter);
      }
      if (width > 1 || plan.steps.size() == before) width /= 2;
    }
    return plan;
  }

  [[nodiscard]] Exploration::Breach describe(const std::string& invariant, const Plan& plan) const {
    Exploration::Breach breach{invariant};
    if (plan.origin != Origin::driven)
      breach.steps.push_back(fmt::format("in a capture, all {}", name_of(plan.origin)));
    for (const Step& step : plan.steps) breach.steps.push_back(to_text(step, participants_));
    return breach;
  }

  const Explorer::Options* options_;
  std::span<const detail::Invariant> invariants_;
  std::span<const detail::Example> examples_;
  Rules rules_;
  std::vector<Participant> participants_;
  runtime::ValueGenerator generator_;
  std::map<const detail::EventType*, detail::Schema> schemas_;
  std::vector<bool> rows_taken_;
  std::vector<Plan> corpus_;
  std::vector<Exploration::Breach> broken_;
};

}  // namespace

Exploration Explorer::run() const {
  Search search(*machine_, options_, invariants_, examples_);
  for (std::size_t left = options_.walks; left > 0; --left) search.walk_once();
  return search.result();
}

std::ostream& operator<<(std::ostream& out, const Exploration& found) {
  out << found.rows - found.rows_never_taken.size() << " of " << found.rows
      << " rows were taken.\n";
  for (const std::string& state : found.states_never_reached)
    out << "Never reached: " << state << '\n';
  for (const std::string& row : found.rows_never_taken) out << "Never taken: " << row << '\n';
  for (const auto& [invariant, steps] : found.broken) {
    out << "Broken: " << invariant << '\n';
    for (const std::string& step : steps) out << "  " << step << '\n';
  }
  return out;
}

}  // namespace recount
