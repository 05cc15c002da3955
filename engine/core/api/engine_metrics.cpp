// Implements `Engine::metrics`. docs/operating.md lists the metrics.
#include <recount/engine.hpp>

#include "engine/core/write/engine_impl.hpp"

namespace recount {
namespace {

void add_counter(MetricSet& metrics, std::string_view name, std::string_view help, auto value,
                 MetricSet::Labels labels = {}) {
  metrics.add_sample({name, "counter", help}, std::move(labels), static_cast<double>(value));
}

void add_gauge(MetricSet& metrics, std::string_view name, std::string_view help, auto value,
               MetricSet::Labels labels = {}) {
  metrics.add_sample({name, "gauge", help}, std::move(labels), static_cast<double>(value));
}

void add_counters(MetricSet& metrics, const Counters& counters) {
  add_counter(metrics, "recount_records_total", "Records that have become durable.",
              counters.records);
  add_counter(metrics, "recount_record_bytes_total", "The size of those records.", counters.bytes);
  add_counter(metrics, "recount_refusals_total", "Changes that were refused.", counters.refusals);
  add_counter(metrics, "recount_conflicts_total", "Changes that were conflicts.",
              counters.conflicts);
  add_counter(metrics, "recount_unchanged_total", "Changes that changed nothing.",
              counters.unchanged);
  add_counter(metrics, "recount_repeats_total",
              "Calls that were answered from their idempotency key.", counters.repeats);
  add_counter(metrics, "recount_stalls_total",
              "Times that a sender waited because too many bytes were queued.", counters.stalls);
  add_gauge(metrics, "recount_unsynced_records", "Records that are waiting for a commit.",
            counters.unsynced_records);
}

void add_counts(MetricSet& metrics, const std::string& kind, const ResourceCounts& counts) {
  add_gauge(metrics, "recount_resources", "Resources that exist.", counts.total, {{"kind", kind}});
  for (const auto& [state, count] : counts.states) {
    add_gauge(metrics, "recount_resources_by_state", "Resources that are in a state.", count,
              {{"kind", kind}, {"state", state}});
  }
  for (const auto& [condition, by_status] : counts.conditions) {
    for (const auto& [status, count] : by_status) {
      add_gauge(
          metrics, "recount_resources_by_condition", "Resources whose condition has a status.",
          count,
          {{"kind", kind}, {"condition", condition}, {"status", std::string(name_of(status))}});
    }
  }
  for (const auto& [health, count] : counts.health) {
    add_gauge(metrics, "recount_resources_by_health", "Resources that have a health.", count,
              {{"kind", kind}, {"health", std::string(name_of(health))}});
  }
}

// Throws if the engine has failed or is closed.
void add_state(MetricSet& metrics, core::EngineImpl& impl) {
  std::vector<std::pair<std::string, ResourceCounts>> by_kind;
  Duration skew{};
  impl.read_yielding([&](const core::StateStore& state_store, core::ReadLock& lock) {
    for (const Definition* machine : impl.rules().machines())
      by_kind.emplace_back(machine->name,
                           impl.index_of(*machine, lock).counts(state_store.strings));
    skew = impl.skew();
    return Sequence::none;
  });
  for (const auto& [kind, counts] : by_kind) add_counts(metrics, kind, counts);
  add_gauge(metrics, "recount_clock_skew_seconds",
            "How far the engine's time is ahead of the system clock.", core::in_seconds(skew));
  const journal::Cursors cursors = impl.journal().cursors();
  const Sequence head = impl.group_commit().durable();
  for (const auto& [cursor, position] : cursors) {
    add_gauge(metrics, "recount_cursor_lag_records", "Records that a cursor has not acknowledged.",
              head - std::min(head, position), {{"cursor", cursor}});
  }
}

}  // namespace

MetricSet Engine::metrics() const {
  MetricSet metrics;
  bool is_up = true;
  try {
    add_state(metrics, *impl_);
  } catch (const Error&) {
    is_up = false;
  }
  add_gauge(metrics, "recount_engine_up", "1 unless the engine has failed or is closed.", is_up);
  add_gauge(metrics, "recount_head_sequence", "The last record that is durable.",
            number(impl_->group_commit().durable()));
  add_gauge(metrics, "recount_base_sequence", "The last record that has been pruned.",
            number(base()));
  add_counters(metrics, counters());
  impl_->send_durations().add_to(
      metrics, {"recount_send_duration_seconds", "histogram",
                "How long a send, a batch or another change took until it was durable."});
  impl_->group_commit().sync_durations().add_to(
      metrics, {"recount_sync_duration_seconds", "histogram", "How long a commit took."});
  return metrics;
}

}  // namespace recount
