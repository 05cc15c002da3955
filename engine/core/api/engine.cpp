#include <recount/engine.hpp>

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/api/listing.hpp"
#include "engine/core/replay/past.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/snapshot.hpp"
#include "engine/core/write/engine_impl.hpp"

namespace recount {
namespace {

using core::StateStore;
using journal::Journal;

// Returns `reader(state_store)` once every record so far is durable. This suits a result that
// depends on the whole state.
template <class Reader>
auto read_state(core::EngineImpl& impl, Reader reader) {
  std::invoke_result_t<Reader, const StateStore&> answer{};
  impl.read([&](const StateStore& state_store) {
    answer = reader(state_store);
    return state_store.head;
  });
  return answer;
}

void check_not_beyond_head(Sequence sequence, Sequence head) {
  if (sequence <= head) return;
  throw UsageError(
      fmt::format("there is no record {}; the last is {}", number(sequence), number(head)));
}

std::shared_ptr<core::Replay> replay_to(core::EngineImpl& impl, Sequence sequence) {
  if (impl.is_host_journal()) return core::recover_past(impl.journal(), impl.rules(), sequence);
  auto replay = std::make_shared<core::Replay>(impl.journal(), impl.rules());
  replay->seek(sequence);
  return replay;
}

}  // namespace

Engine::Engine(const std::filesystem::path& folder, Options options)
    : impl_(std::make_unique<core::EngineImpl>(Journal::open(folder, journal::Access::write),
                                               std::move(options))) {}

Engine::Engine(std::shared_ptr<journal::Store> store, Options options)
    : impl_(std::make_unique<core::EngineImpl>(
          std::make_unique<Journal>(std::move(store), "the journal"), std::move(options))) {}

Engine::Engine(const std::filesystem::path& folder, Options options,
               const core::SystemClocks& clocks)
    : impl_(std::make_unique<core::EngineImpl>(Journal::open(folder, journal::Access::write),
                                               std::move(options), clocks)) {}

Engine::Engine(std::unique_ptr<core::EngineImpl> impl) : impl_(std::move(impl)) {}

Engine::~Engine() = default;

void Engine::close() { impl_->close(); }
void Engine::batch(const std::function<void()>& work) { impl_->batch(work); }
void Engine::tick() { impl_->tick(); }
const DeployReport& Engine::deploy_report() const { return impl_->deploy_report(); }
Counters Engine::counters() const { return impl_->counters(); }
std::string Engine::digest() const { return read_state(*impl_, core::digest); }

Sequence Engine::head() const {
  return read_state(*impl_, [](const StateStore& state_store) { return state_store.head; });
}

Sequence Engine::base() const { return impl_->journal().base(); }

void Engine::flush() {
  impl_->forbid_in_batch("flush");
  std::ignore = head();
}

void Engine::snapshot() {
  impl_->forbid_in_batch("snapshot");
  flush();
  impl_->group_commit().commit_with_snapshot(core::SnapshotPolicy::now);
}

Time Engine::now() const {
  Time time;
  impl_->read([&](const StateStore& /*state_store*/) {
    time = impl_->now();
    return Sequence::none;
  });
  return time;
}

Duration Engine::skew() const {
  return read_state(*impl_, [this](const StateStore& /*state_store*/) { return impl_->skew(); });
}

std::optional<Time> Engine::next_deadline() const {
  const auto next =
      read_state(*impl_, [](const StateStore& state_store) { return state_store.next_deadline(); });
  return next ? std::optional(next->time) : std::nullopt;
}

detail::Ref Engine::create_erased(const Definition& machine, const Name& name) {
  if (impl_->rules().find(machine.name) != &machine) {
    throw UsageError(fmt::format("{} is not among the engine's rules; add it to Rules::of<...>()",
                                 machine.name));
  }
  if (name.kind.empty() || name.name.empty())
    throw UsageError("a resource needs a kind and a name");
  const std::string payload = encode(core::Creation{.name = name});
  detail::Ref created;
  const Outcome outcome = impl_->change([&] {
    Outcome written = impl_->write({.type = RecordType::create,
                                    .catalog_id = impl_->catalog().machine(machine, Origin::driven),
                                    .payload = payload});
    if (written != Outcome::applied)
      return Outcome{.code = written.code, .why = to_string(name) + " already exists"};
    created = core::ref_to(*this, *impl_->state_store().find(written.sequence));
    return written;
  });
  outcome.check();
  return created;
}

std::optional<detail::Ref> Engine::find_erased(const Definition& machine, const Name& name) {
  std::optional<detail::Ref> ref;
  impl_->read([&](const StateStore& state_store) {
    const core::Resource* found = state_store.find(name);
    if (found == nullptr || found->machine != &machine) return state_store.head;
    ref = core::ref_to(*this, *found);
    return found->incarnation;
  });
  return ref;
}

void Engine::list_erased(const Definition& machine, const Filter& filter,
                         const detail::ViewCollector& collect) {
  impl_->read([&](const StateStore& state_store) {
    core::ResourceLister(*this, state_store, collect).collect_matching(machine, filter);
    return state_store.head;
  });
}

Past Engine::at(Sequence sequence) {
  impl_->forbid_in_batch("at");
  check_not_beyond_head(sequence, head());
  impl_->journal().check_not_pruned(sequence);
  return {*this, replay_to(*impl_, sequence)};
}

Past Engine::at(Time time) {
  impl_->forbid_in_batch("at");
  const Sequence durable = head();
  const Sequence last = std::min(durable, core::last_record_at_or_before(impl_->journal(), time));
  impl_->journal().check_not_pruned(last);
  std::shared_ptr<core::Replay> replay = replay_to(*impl_, last);
  // Before the last record, each timer that fired has a tick record.
  if (last == durable) replay->fold().advance(time);
  return {*this, std::move(replay)};
}

Sequence Past::head() const { return replay_->state_store().head; }

void Past::list_erased(const Definition& machine, const Filter& filter,
                       const detail::ViewCollector& collect) const {
  // The replay's resources have no epoch, so their handles would equal those of rolled-back
  // creations.
  const detail::ViewCollector with_epoch = [&](detail::ErasedView& view) {
    view.ref.handle_epoch =
        core::EngineImpl::of(*engine_).handle_epochs().epoch_of(view.ref.incarnation);
    collect(view);
  };
  const core::EngineImpl& impl = core::EngineImpl::of(*engine_);
  if (replay_->rules().find(machine.name) == nullptr &&
      impl.rules().find(machine.name) != nullptr) {
    throw VersionError(fmt::format(
        "{}: the data of {} at record {} cannot be computed, because a built-in kind has been "
        "revised since",
        replay_->journal().name(), machine.name, number(head())));
  }
  core::ResourceLister(*engine_, replay_->state_store(), with_epoch)
      .collect_matching(machine, filter);
}

Subscription Engine::subscribe(Sequence after) {
  impl_->forbid_in_batch("subscribe");
  check_not_beyond_head(after, head());
  impl_->journal().check_not_pruned(after);
  return {*impl_, after};
}

Subscription Engine::subscribe(std::string_view cursor, Sequence after) {
  if (cursor.empty()) throw UsageError("a cursor needs a name");
  impl_->forbid_in_batch("subscribe");
  const auto lock = impl_->lock_cursors();
  const journal::Cursors all = cursors();
  const auto saved = all.find(cursor);
  if (saved == all.end() && after < base()) {
    throw PrunedError(
        fmt::format("{}: the new cursor \"{}\" would start at records that have been pruned; start "
                    "it at base(), which is {}, or later",
                    impl_->journal().name(), cursor, number(base())));
  }
  Subscription subscription = subscribe(saved != all.end() ? saved->second : after);
  subscription.cursor_ = cursor;
  subscription.acknowledged_ = subscription.position();
  if (saved == all.end()) impl_->journal().put_cursor(cursor, after);
  return subscription;
}

journal::Cursors Engine::cursors() const {
  impl_->journal().check_leading();
  return impl_->journal().cursors();
}

void Engine::drop_cursor(std::string_view cursor) {
  impl_->forbid_in_batch("drop_cursor");
  const auto lock = impl_->lock_cursors();
  impl_->journal().put_cursor(cursor, std::nullopt);
}

}  // namespace recount
