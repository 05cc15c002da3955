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

using runtime::Move;
using runtime::Plan;
using runtime::Role;
using runtime::Walk;

std::vector<Role> cast_for(const Definition& machine) {
  constexpr std::size_t children_of_a_kind = 2;
  std::vector<Role> roles{{&machine, make_name(machine.name, "", "it")}};
  const auto add_children = [&](std::size_t parent) {
    for (const detail::EventType& event : roles[parent].machine->events) {
      for (std::size_t copy = 0; event.child != nullptr && copy < children_of_a_kind; ++copy)
        roles.push_back({event.child,
                         make_name(event.child->name, "", fmt::format("it-{}", roles.size() - 1)),
                         parent});
    }
  };
  add_children(0);
  for (std::size_t child = 1, end = roles.size(); child < end; child += children_of_a_kind)
    add_children(child);
  return roles;
}

std::vector<std::string> words_for(const Rules& rules, std::span<const Role> roles,
                                   std::vector<std::string> words) {
  words.push_back(roles.back().name.name);
  words.emplace_back("a");
  for (const Definition* machine : rules.machines()) {
    for (const ConditionType& type : machine->conditions) words.emplace_back(type.name);
  }
  return words;
}

std::string in_words(const Move& move, std::span<const Role> roles) {
  const Role& role = roles[move.role];
  if (move.sort == Move::Sort::wait)
    return fmt::format("wait {}s", move.delay / std::chrono::seconds(1));
  if (move.sort == Move::Sort::remove) return "remove " + to_string(role.name);
  const detail::EventType& event = role.machine->events[move.event];
  return fmt::format("send {} {}{{{}}}", to_string(role.name), event.tag.name,
                     core::join(core::decode_fields(move.bytes, event.schema(event.tag.version))));
}

std::string in_words(const detail::RowType& row) {
  std::string_view guard = row.guard.substr(0, row.guard.find('<'));
  guard.remove_prefix(guard.find_last_of(":&") + 1);
  return fmt::format("{}, {}{} -> {}", row.from, row.event,
                     guard.empty() ? "" : fmt::format(" [{}]", guard),
                     row.to.empty() ? "Stay" : row.to);
}

class Search {
 public:
  Search(const Definition& machine, const Explorer::Options& options,
         std::span<const detail::Invariant> invariants, std::span<const detail::Example> examples)
      : options_(&options),
        invariants_(invariants),
        examples_(examples),
        rules_(Rules().add(machine)),
        roles_(cast_for(machine)),
        inventor_(options.seed, words_for(rules_, roles_, options.words)),
        taken_(machine.rows.size()) {
    for (const std::string& profile : options.profiles) rules_.choose(profile);
  }

  void walk_once() {
    const Plan plan = extend(opening());
    Walk walk(rules_, roles_, invariants_);
    const std::optional<std::string> breach = walk.follow(plan);
    for (const auto& [row, moves] : walk.rows_taken()) {
      if (taken_[row]) continue;
      taken_[row] = true;
      fruitful_.push_back(plan);
      fruitful_.back().moves.resize(moves);
    }
    if (breach && std::ranges::count(broken_, *breach, &Exploration::Breach::invariant) == 0)
      broken_.push_back(describe(*breach, shrunk(plan, *breach)));
  }

  [[nodiscard]] Exploration result() const {
    const Definition& machine = *roles_.front().machine;
    Exploration found{.rows = machine.rows.size(), .broken = broken_};
    std::set<std::string_view> entered;
    for (std::size_t row = 0; row < taken_.size(); ++row) {
      if (taken_[row]) entered.insert(machine.rows[row].to);
      if (!taken_[row]) found.rows_never_taken.push_back(in_words(machine.rows[row]));
    }
    for (const detail::StateType& state : machine.states.subspan(machine.regions)) {
      if (!entered.contains(state.name)) found.states_never_reached.emplace_back(state.name);
    }
    return found;
  }

 private:
  // What was found last is likeliest to lead further.
  Plan opening() {
    if (fruitful_.empty() || inventor_.below(4) == 0)
      return {.origin =
                  options_->observes ? static_cast<Origin>(inventor_.below(3)) : Origin::driven};
    return fruitful_[std::max(inventor_.below(fruitful_.size()),
                              inventor_.below(fruitful_.size()))];
  }

  // Each walk has only some of the events, so that one which ends things does not end them all.
  Plan extend(Plan plan) {
    std::vector<Move> repertoire{{.sort = Move::Sort::wait}};
    for (std::size_t role = 0; role < roles_.size(); ++role) {
      if (role > 0 && inventor_.below(4) == 0) repertoire.push_back({Move::Sort::remove, role});
      for (std::size_t event = 0; event < roles_[role].machine->events.size(); ++event) {
        if (!roles_[role].machine->events[event].is_child && inventor_.below(2) == 0)
          repertoire.insert(repertoire.end(), role == 0 ? 2 : 1, {Move::Sort::send, role, event});
      }
    }
    inventor_.choose_words();
    Time now = Walk::start;
    for (const Move& move : plan.moves) now += move.delay;
    for (std::size_t left = options_->steps; left > 0; --left) {
      Move& move = plan.moves.emplace_back(repertoire[inventor_.below(repertoire.size())]);
      if (move.sort == Move::Sort::wait) now += move.delay = inventor_.duration();
      if (move.sort == Move::Sort::send)
        move.bytes = fields_for(*roles_[move.role].machine, move.event, now);
    }
    return plan;
  }

  std::string fields_for(const Definition& machine, std::size_t event, Time now) {
    std::vector<const std::string*> given;
    for (const detail::Example& example : examples_) {
      if (example.machine == &machine && example.event == event) given.push_back(&example.bytes);
    }
    if (!given.empty() && inventor_.below(4) != 0) return *given[inventor_.below(given.size())];
    const detail::EventType& type = machine.events[event];
    auto [schema, is_new] = schemas_.try_emplace(&type);
    if (is_new) schema->second = type.schema(type.tag.version);
    return inventor_.value(schema->second, now);
  }

  [[nodiscard]] Plan shrunk(Plan plan, const std::string& breach) const {
    for (std::size_t width = plan.moves.size(); width > 0;) {
      const std::size_t before = plan.moves.size();
      for (std::size_t end = before; end >= width; end -= width) {
        Plan shorter = plan;
        const auto last = shorter.moves.begin() + static_cast<std::ptrdiff_t>(end);
        shorter.moves.erase(last - static_cast<std::ptrdiff_t>(width), last);
        if (Walk(rules_, roles_, invariants_).follow(shorter) == breach) plan = std::move(shorter);
      }
      if (width > 1 || plan.moves.size() == before) width /= 2;
    }
    return plan;
  }

  [[nodiscard]] Exploration::Breach describe(const std::string& invariant, const Plan& plan) const {
    Exploration::Breach breach{invariant};
    if (plan.origin != Origin::driven)
      breach.steps.push_back(fmt::format("in a capture, all {}", name_of(plan.origin)));
    for (const Move& move : plan.moves) breach.steps.push_back(in_words(move, roles_));
    return breach;
  }

  const Explorer::Options* options_;
  std::span<const detail::Invariant> invariants_;
  std::span<const detail::Example> examples_;
  Rules rules_;
  std::vector<Role> roles_;
  runtime::ValueGenerator inventor_;
  std::map<const detail::EventType*, detail::Schema> schemas_;
  std::vector<bool> taken_;
  std::vector<Plan> fruitful_;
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
