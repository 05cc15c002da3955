// Implements Past, and `Engine::at`.
#include <algorithm>
#include <mutex>

#include <fmt/core.h>

#include <recount/engine.hpp>

#include "engine/core/api/listing.hpp"
#include "engine/core/replay/past.hpp"
#include "engine/core/replay/recovery.hpp"
#include "engine/core/replay/single_replay.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/write/engine_impl.hpp"

namespace recount {

// Computes as much of the state at one record as it is asked for. Any thread may use it.
class core::PastState {
 public:
  // `until` is a time after the last record, up to which the timers fire.
  PastState(EngineImpl& impl, Sequence sequence, std::optional<Time> until)
      : impl_(&impl), sequence_(sequence), until_(until), hold_(impl.journal().hold(sequence)) {
    // A replay of everything verifies more, and takes only milliseconds in a small journal.
    constexpr std::uint64_t small = 10'000;
    if (!impl.is_host_journal() ||
        (sequence - impl.journal().base()) + impl.counters().resources < small)
      std::ignore = whole();
  }

  [[nodiscard]] Sequence sequence() const { return sequence_; }

  // Returns a replay that has the machine's resources, or at least the one with that name.
  [[nodiscard]] std::shared_ptr<const Replay> replay_for(const Definition& machine,
                                                         const std::optional<Name>& name) {
    std::unique_lock lock(mutex_);
    const bool is_known = impl_->rules().find(machine.name) == &machine;
    if (whole_ && (!is_known || whole_->rules().find(machine.name) != nullptr)) return whole_;
    lock.unlock();
    if (name && is_known) {
      if (std::shared_ptr<const Replay> replay = single(machine, *name)) return replay;
    }
    std::shared_ptr<const Replay> replay = whole();
    if (is_known && replay->rules().find(machine.name) == nullptr) throw_unknown(*replay, machine);
    return replay;
  }

 private:
  // Repeats the work if an erasure has replaced the history that it was reading.
  std::shared_ptr<const Replay> compute(auto work) const {
    for (const journal::Journal& journal = impl_->journal();;) {
      const std::uint64_t rewrites = journal.rewrites();
      try {
        std::unique_ptr<Replay> replay = work(journal);
        if (replay && until_) replay->fold().advance(*until_);
        if (journal.rewrites() == rewrites) return replay;
      } catch (const Error&) {
        if (journal.rewrites() == rewrites) throw;
      }
    }
  }

  std::shared_ptr<const Replay> whole() {
    const std::scoped_lock lock(mutex_);
    if (whole_) return whole_;
    whole_ = compute([this](const journal::Journal& journal) {
      if (impl_->is_host_journal()) return recover_past(journal, impl_->rules(), sequence_);
      auto replay = std::make_unique<Replay>(journal, impl_->rules());
      replay->seek(sequence_);
      return replay;
    });
    hold_.reset();
    return whole_;
  }

  [[nodiscard]] std::shared_ptr<const Replay> single(const Definition& machine,
                                                     const Name& name) const {
    SingleResource wanted{machine, name, sequence_, std::nullopt, impl_->verified_from()};
    try {
      impl_->read([&](const StateStore& state_store) {
        const Resource* existing = state_store.find(name);
        if (existing != nullptr && existing->incarnation <= sequence_)
          wanted.incarnation = existing->incarnation;
        return Sequence::none;
      });
    } catch (const UsageError&) {  // NOLINT(bugprone-empty-catch): a Past outlasts `Engine::close`
    }
    return compute([&](const journal::Journal& journal) { return replay_single(journal, wanted); });
  }

  [[noreturn]] void throw_unknown(const Replay& replay, const Definition& machine) const {
    const Rules with_descendants = Rules().add(machine);
    for (const std::string& parent : replay.catalog().not_replayable({}, sequence_)) {
      if (with_descendants.find(parent) != nullptr)
        throw_forgotten_children(replay.journal(), machine.name, sequence_);
    }
    throw VersionError(fmt::format(
        "{}: the data of {} at record {} cannot be computed, because a built-in kind has been "
        "revised since",
        replay.journal().name(), machine.name, number(sequence_)));
  }

  EngineImpl* impl_;
  Sequence sequence_;
  std::optional<Time> until_;
  std::mutex mutex_;  // Guards the members below.
  std::shared_ptr<const void> hold_;
  std::shared_ptr<const Replay> whole_;
};

Past Engine::at(Sequence sequence) {
  impl_->forbid_in_batch("at");
  core::check_not_beyond_head(sequence, head());
  return {*this, std::make_shared<core::PastState>(*impl_, sequence, std::nullopt)};
}

Past Engine::at(Time time) {
  impl_->forbid_in_batch("at");
  const Sequence durable = head();
  const Sequence last = std::min(durable, core::last_record_at_or_before(impl_->journal(), time));
  // Before the last record, each timer that fired has a tick record.
  return {*this, std::make_shared<core::PastState>(
                     *impl_, last, last == durable ? std::optional(time) : std::nullopt)};
}

Sequence Past::head() const { return state_->sequence(); }

void Past::list_erased(const Definition& machine, const Filter& filter,
                       const detail::ViewCollector& collect) const {
  // The replay's resources have no epoch, so their handles would equal those of rolled-back
  // creations.
  const detail::ViewCollector with_epoch = [&](detail::ErasedView& view) {
    view.ref.handle_epoch =
        core::EngineImpl::of(*engine_).handle_epochs().epoch_of(view.ref.incarnation);
    collect(view);
  };
  const auto replay = state_->replay_for(machine, core::only_name_of(filter));
  core::ResourceLister(
      *engine_, replay->state_store(), with_epoch,
      std::make_shared<detail::KnownNames::States>(replay->catalog().state_names()))
      .collect_matching(machine, filter);
}

}  // namespace recount
