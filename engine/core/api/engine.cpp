#include <recount/engine.hpp>

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "engine/core/admin/forget.hpp"
#include "engine/core/api/listing.hpp"
#include "engine/core/storage/snapshot.hpp"
#include "engine/core/write/idempotency.hpp"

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

bool Engine::batch(const BatchOptions& options, const std::function<void()>& work) {
  bool has_run = false;
  const auto run_once = [&] {
    core::IdempotencyRecord record{.key = std::string(options.key),
                                   .event = core::IdempotencyRecord::batch};
    if (!options.key.empty() && core::find_first_call(*impl_, record) != nullptr) return;
    const std::size_t earlier = impl_->addressed_in_batch().size();
    has_run = true;
    work();
    if (options.key.empty()) return;
    const std::span<const Incarnation> addressed = impl_->addressed_in_batch().subspan(earlier);
    const std::set<Incarnation> distinct(addressed.begin(), addressed.end());
    record.addressed.assign(distinct.begin(), distinct.end());
    // A send inside the batch may have taken the same key.
    if (core::find_first_call(*impl_, record) == nullptr)
      core::remember_call(*impl_, std::move(record), {});
  };
  impl_->batch(run_once, {options.actor, options.trace});
  return has_run;
}

std::string Engine::digest() const {
  std::string digest;
  impl_->read_yielding([&](const StateStore& state_store, core::ReadLock& lock) {
    const Sequence head = state_store.head;
    const auto frozen = std::make_shared<core::FrozenState>(state_store);
    state_store.add_observer(frozen);
    digest = frozen->digest(lock);
    return head;
  });
  return digest;
}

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
  impl_->read_yielding([&](const StateStore& state_store, core::ReadLock& lock) {
    return core::ResourceLister(*this, state_store, collect)
        .collect_matching(machine, filter, lock);
  });
}

ResourceCounts Engine::counts_erased(const Definition& machine) {
  ResourceCounts counts;
  impl_->read_yielding([&](const StateStore& state_store, core::ReadLock& lock) {
    counts = impl_->index_of(machine, lock).counts(state_store.strings);
    return state_store.head;
  });
  return counts;
}

// See admin/erase.hpp for the steps.
Forgetting Engine::forget(const ForgetOptions& options) {
  impl_->forbid_in_batch("forget");
  const auto lock = impl_->lock_erasure();
  Journal& journal = impl_->journal();
  core::Maintenance& maintenance = impl_->group_commit().maintenance();
  core::ErasurePlan plan;
  maintenance.run_exclusively([&, until = head()] {
    core::check_has_no_attachments(journal);
    plan = core::plan_erasure(journal, options, std::max(until, journal.base()));
    if (plan.resources.empty()) core::finish_earlier_erasures(journal);
  });
  if (plan.resources.empty()) return {};
  snapshot();
  const std::string payload = encode(plan.resources);
  core::CatalogId entry{};
  const Outcome outcome = impl_->change([&] {
    entry = impl_->catalog().reserve_erasure();
    return impl_->write({.type = RecordType::forget, .payload = payload});
  });
  Forgetting forgetting;
  maintenance.run_exclusively([&] {
    impl_->group_commit().throw_if_failed();
    forgetting = core::erase_history(journal, plan, outcome.sequence, entry);
  });
  impl_->log().info("forgotten",
                    fmt::format("{}: resources forgotten at record {}: {}", journal.name(),
                                number(forgetting.record), forgetting.resources));
  return forgetting;
}

Subscription Engine::subscribe(Sequence after) {
  impl_->forbid_in_batch("subscribe");
  core::check_not_beyond_head(after, head());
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
