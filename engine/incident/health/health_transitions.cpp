#include "engine/incident/health/health_transitions.hpp"

#include <algorithm>
#include <utility>

#include <recount/detail/codec.hpp>

namespace recount::incident {
namespace {

using core::Aspect;
using core::Transition;

bool is_health_of(const Transition& transition, Incarnation resource) {
  return transition.subject.resource == resource &&
         transition.subject.view == core::View::derived &&
         transition.field.aspect <= Aspect::health_message;
}

// Appends the transitions from `before` to `after`. A status with no state stands for a resource
// that does not exist.
void append_differences(core::HistoryReader& reader, const core::Subject& subject,
                        const Status& before, const Status& after, std::vector<Transition>& into) {
  const auto add = [&](core::StatusField field, const auto& value_of) {
    const std::int64_t from = before.states.empty() ? core::absent : value_of(before);
    const std::int64_t to = after.states.empty() ? core::absent : value_of(after);
    if (from != to) into.emplace_back(subject, field, to).from = from;
  };
  const auto text = [&](std::string_view value) {
    return core::to_field_value(reader.intern(value));
  };
  add({Aspect::state}, [&](const Status& status) { return text(status.states.front()); });
  if (after.states.empty()) return;  // as for a machine, a removal ends only the state
  add({Aspect::health},
      [](const Status& status) { return static_cast<std::int64_t>(status.health); });
  add({Aspect::health_reason}, [&](const Status& status) { return text(status.reason); });
  add({Aspect::health_message}, [&](const Status& status) { return text(status.message); });
  add({.aspect = Aspect::note, .name = reader.intern(paused_note)}, [](const Status& status) {
    return std::ranges::count(status.notes, paused_note) > 0 ? std::int64_t{1} : core::absent;
  });
}

}  // namespace

HealthTransitions::HealthTransitions(core::HistoryReader& reader, const KindCatalog& kinds,
                                     Filter is_wanted)
    : reader_(&reader), kinds_(&kinds), is_wanted_(std::move(is_wanted)) {
  std::vector<core::ResourceState> resources = reader.resources_by_incarnation();
  std::erase_if(resources, [&](const core::ResourceState& resource) {
    return !has_observed_health(resource) || !is_wanted_(resource);
  });
  const std::map<Incarnation, ObservedHealth> latest = latest_health(reader, kinds, resources);
  for (const core::ResourceState& resource : resources) {
    const ObservedHealth& health = latest.at(resource.incarnation());
    tracked_[resource.incarnation()] = {health, with_health(resource.derived(), health)};
  }
}

std::span<const Transition> HealthTransitions::state(Stamp stamp) {
  transitions_ = reader_->state_as_transitions(stamp);
  std::erase_if(transitions_, [&](const Transition& transition) {
    const Incarnation resource = transition.subject.resource;
    return is_health_of(transition, resource) && tracked_.contains(resource);
  });
  for (const auto& [resource, tracked] : tracked_)
    append_differences(*reader_, {.resource = resource, .stamp = stamp}, {}, tracked.shown,
                       transitions_);
  return transitions_;
}

std::span<const Transition> HealthTransitions::after(const core::Record& record) {
  const bool is_creation = record.type == RecordType::create;
  if (!is_creation && record.type != RecordType::event && record.type != RecordType::remove)
    return reader_->transitions();
  auto entry = tracked_.find(record.target());
  if (!is_creation && entry == tracked_.end()) return reader_->transitions();
  const std::optional<core::ResourceState> resource = reader_->find(record.target());
  if (is_creation) {
    if (!resource || !has_observed_health(*resource) || !is_wanted_(*resource))
      return reader_->transitions();
    entry = tracked_.emplace(record.target(), Tracked{health_of_version(*kinds_, {}, {})}).first;
  }

  Tracked& tracked = entry->second;
  const Status before = std::exchange(tracked.shown, {});
  if (const std::string bytes = resource ? attachment_of(record.sequence) : ""; !bytes.empty()) {
    const auto version = decode<capture::Observation>(bytes);
    if (version.form == capture::Form::object)
      tracked.of_version = health_of_version(*kinds_, version, parser_.parse(version.json));
  }
  if (resource) tracked.shown = with_health(resource->derived(), tracked.of_version);
  replace(reader_->transitions(), {.resource = record.target(), .stamp = record.stamp}, before,
          tracked.shown);
  if (!resource) tracked_.erase(entry);
  return transitions_;
}

// The new transitions go before the resource's other ones, as a machine's would.
void HealthTransitions::replace(std::span<const Transition> transitions,
                                const core::Subject& subject, const Status& before,
                                const Status& after) {
  const auto own = std::ranges::find(transitions, subject.resource,
                                     [](const Transition& one) { return one.subject.resource; });
  transitions_.assign(transitions.begin(), own);
  append_differences(*reader_, subject, before, after, transitions_);
  std::remove_copy_if(own, transitions.end(), std::back_inserter(transitions_),
                      [&](const Transition& one) { return is_health_of(one, subject.resource); });
}

// Returns nothing if the record has no attachment. The calls must be in order of sequence.
std::string HealthTransitions::attachment_of(Sequence sequence) {
  constexpr std::size_t batch_size = 2000;
  while (!read_ahead_.empty() && read_ahead_.front().sequence < sequence) read_ahead_.pop_front();
  if (read_ahead_.empty()) {
    reader_->journal().read_attachments(sequence, [this](Sequence next, std::string_view bytes) {
      read_ahead_.push_back({next, std::string(bytes)});
      return read_ahead_.size() < batch_size;
    });
  }
  if (read_ahead_.empty() || read_ahead_.front().sequence != sequence) return "";
  return std::move(read_ahead_.front().bytes);
}

}  // namespace recount::incident
