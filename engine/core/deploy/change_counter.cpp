#include "engine/core/deploy/change_counter.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include <recount/detail/codec.hpp>

namespace recount {

bool DeployReport::keeps_state() const {
  return refusal.empty() && refused_event_count == 0 &&
         std::ranges::none_of(changes, &Change::is_significant);
}

namespace core {
namespace {

std::uint64_t hash_data(const Resource& resource, Encoder& scratch) {
  scratch.bytes.clear();
  scratch.is_for_checksum = true;
  resource.instance->save_data(scratch);
  return journal::hash(scratch.bytes);
}

std::string plain_text(const Value& value) {
  if (const auto* number = std::get_if<std::int64_t>(&value)) return std::to_string(*number);
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? *text : "";
}

bool is_significant(const Transition& transition) {
  switch (transition.field.aspect) {
    case Aspect::health: return transition.from != static_cast<std::int64_t>(Health::unknown);
    case Aspect::state:
    case Aspect::generation:
    case Aspect::desired:
    case Aspect::count:
    case Aspect::condition: return transition.from != absent;
    default: return false;
  }
}

// The changes so far. Changes of a state, a health or a condition's status are counted apart for
// each pair of values. Numbers and texts have too many values for that.
class ChangeTable {
 public:
  void add(const Resource& resource, DeployReport::Change change, bool is_by_value) {
    constexpr std::size_t max_examples = 3;
    change.kind = resource.machine->name;
    const Key key{!change.is_significant, change.kind, change.field, is_by_value ? change.from : "",
                  is_by_value ? change.to : ""};
    DeployReport::Change& row = rows_.try_emplace(key, std::move(change)).first->second;
    if (++row.resources <= max_examples) row.examples.push_back(resource.name);
    resources_.insert(&resource);
  }

  void move_into(DeployReport& report) {
    for (auto& [key, row] : rows_) report.changes.push_back(std::move(row));
    report.changed_resources = resources_.size();
  }

 private:
  using Key = std::tuple<bool, std::string, std::string, std::string, std::string>;

  std::map<Key, DeployReport::Change> rows_;
  std::set<const Resource*> resources_;
};

}  // namespace

ChangeCounter::ChangeCounter(const StateStore& state_store) : state_store_(&state_store) {
  Encoder scratch;
  for (const Resource* resource : state_store.sorted_by_incarnation())
    data_hashes_.emplace_back(resource, hash_data(*resource, scratch));
}

void ChangeCounter::count(std::span<const Transition> differences,
                          const std::set<Incarnation>& changed_data, DeployReport& report) const {
  const StringPool& strings = state_store_->strings;
  ChangeTable table;
  for (const Transition& transition : differences) {
    const auto& [subject, field, from, to] = transition;
    if (field.aspect == Aspect::condition_time || field.aspect == Aspect::condition_generation)
      continue;
    table.add(*state_store_->find(subject.resource),
              {.field = field_name(field, strings),
               .from = plain_text(display_value(field, from, strings)),
               .to = plain_text(display_value(field, to, strings)),
               .is_significant = is_significant(transition)},
              field.aspect == Aspect::state || field.aspect == Aspect::health ||
                  field.aspect == Aspect::condition);
  }
  Encoder scratch;
  for (const auto& [resource, hash] : data_hashes_) {
    if (changed_data.contains(resource->incarnation) || hash_data(*resource, scratch) != hash)
      table.add(*resource, {.field = "data", .is_significant = true}, false);
  }
  table.move_into(report);
}

}  // namespace core
}  // namespace recount
