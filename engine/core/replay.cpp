#include "engine/core/replay.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include <recount/error.hpp>

#include "engine/core/frame.hpp"
#include "engine/core/snapshot.hpp"

namespace recount::core {
namespace {

void fetch(const void* start, std::ptrdiff_t lines) {
  constexpr std::ptrdiff_t line = 64;
  for (std::ptrdiff_t offset = 0; start != nullptr && offset < lines * line; offset += line) {
    __builtin_prefetch(static_cast<const char*>(start) + offset);
  }
  asm volatile("");  // or else g++ takes this for a function with no effect, and drops its calls
}

Outcome attempt_or_refuse(Fold& fold, const Record& record) {
  try {
    return fold.attempt(record);
  } catch (const MachineError& error) {
    return {.kind = Outcome::refused, .why = error.what()};
  }
}

}  // namespace

Replay::Replay(const journal::Journal& journal, Rules rules)
    : journal_(&journal),
      rules_(std::move(rules)),
      catalog_(journal, rules_),
      fold_(rules_, catalog_) {}

void Replay::seek(Sequence until) {
  restore(until);
  run(until, nullptr);
  fold_.track_transitions(true);
}

void Replay::walk(Sequence until, const Observer& observe) { run(until, &observe); }

void Replay::switch_to(const journal::Journal& journal) {
  catalog_.catch_up(journal, rules_);
  journal_ = &journal;
}

// Only the newest sound snapshot is tried: if its rules are other, so are the older ones' likely.
void Replay::restore(Sequence latest) {
  const std::optional<journal::Snapshot> snapshot = journal_->snapshot(latest);
  if (!snapshot || snapshot->sequence <= world().head) return;
  std::optional<World> loaded = load_snapshot(snapshot->bytes, rules_);
  if (!loaded || loaded->head != snapshot->sequence) return;
  fold_.world() = std::move(*loaded);
  restored_ = snapshot->sequence;
}

void Replay::run(Sequence until, const Observer* observe) {
  if (world().head >= until) return;
  const bool needs_recorded = observe != nullptr || catalog_.has_unknown_machine();
  fold_.track_transitions(observe != nullptr);
  std::vector<Record> records;
  std::vector<Transition> recorded;
  journal_->read(world().head + 1, [&](const journal::Frame& frame) {
    Sequence at = frame.first;
    try {
      read_records(frame, records);
      TransitionReader transitions(frame, catalog_);
      for (std::span rest(records); !rest.empty() && at <= until; rest = rest.subspan(1)) {
        const Record& record = rest.front();
        if (needs_recorded) transitions.read(record, recorded);
        if (record.sequence > world().head) {
          prefetch(rest);
          const Outcome outcome =
              observe != nullptr ? attempt_or_refuse(fold_, record) : fold_.attempt(record);
          fold_.accept(record);
          if (catalog_.has_unknown_machine()) fold_.follow(recorded);
          if (observe != nullptr) (*observe)({record, outcome, fold_.transitions(), recorded});
        }
        at = at + 1;
      }
    } catch (const DamageError& error) {
      throw_damaged(*journal_, at, error);
    }
    return at <= until;
  });
}

// Records come in no useful order of resource, so each would wait for memory three times: for the
// index, the resource and the instance. In a tight loop for each, those waits overlap.
void Replay::prefetch(std::span<const Record> coming) const {
  constexpr std::size_t at_once = 64;
  if (number(coming.front().sequence) % at_once != 0) return;
  std::array<const Resource*, at_once> found{};
  const auto resources = std::span(found).first(std::min(at_once, coming.size()));
  for (std::size_t index = 0; index < resources.size(); ++index) {
    resources[index] = world().find(coming[index].resource);
  }
  for (const Resource* resource : resources) fetch(resource, 2);
  for (const Resource* resource : resources) {
    if (resource != nullptr) fetch(resource->instance.get(), 4);
  }
}

Stamp stamp_of(const journal::Journal& journal, Sequence sequence) {
  Stamp stamp;
  journal.read(sequence, [&](const journal::Frame& frame) {
    std::vector<Record> records;
    try {
      read_records(frame, records);
    } catch (const DamageError& error) {
      throw_damaged(journal, frame.first, error);
    }
    stamp = records.at(sequence - frame.first).stamp;
    return false;
  });
  return stamp;
}

Sequence last_record_by(const journal::Journal& journal, Time time) {
  Sequence reached = Sequence::none;
  for (Sequence beyond = journal.head() + 1; beyond - reached > 1;) {
    const Sequence middle = reached + (beyond - reached) / 2;
    (stamp_of(journal, middle).time <= time ? reached : beyond) = middle;
  }
  return reached;
}

}  // namespace recount::core
