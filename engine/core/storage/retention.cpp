#include "engine/core/storage/retention.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "engine/core/model/unreadable_kind.hpp"
#include "engine/core/storage/compactor.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/snapshot.hpp"

namespace recount::core {

std::uint64_t history_bytes(const journal::Journal& journal) {
  using journal::Table;
  std::uint64_t bytes = 0;
  for (const Table table :
       {Table::packed, Table::index, Table::attachments, Table::snapshots, Table::commits})
    bytes += journal.bytes_in(table);
  return bytes;
}

StateStore load_base(const journal::Journal& journal, const Rules& rules) {
  const journal::Snapshot base = journal.base_snapshot();
  try {
    StateStore state_store = read_snapshot(base.bytes, rules, {.is_for_rebuild = true});
    if (state_store.head != base.sequence)
      journal::ByteReader::fail("it holds the state at a different record");
    return state_store;
  } catch (const DamageError& error) {
    throw DamageError(fmt::format("{}: damaged: the base at record {}: {}", journal.name(),
                                  number(base.sequence), error.what()));
  } catch (const UnreadableKind& error) {
    throw UnreadableKind(error.machine(),
                         fmt::format("{}: the journal has been pruned, and its base {}",
                                     journal.name(), error.what()));
  }
}

Sequence last_expired_record(const journal::Journal& journal, const Retention& retention,
                             Time age_limit) {
  Sequence last = journal.base();
  if (journal.head() == Sequence::none) return last;
  const Time end = std::min(stamp_of(journal, journal.head()).time, age_limit);
  if (retention.age && end > later_by(Time::min(), *retention.age))
    last = std::max(last,
                    last_record_at_or_before(journal, end - std::max(*retention.age, Duration())));
  if (retention.bytes) {
    const std::uint64_t all = history_bytes(journal);
    // A shared log is larger than its cache, and the limit is for the log.
    const std::uint64_t overhead =
        journal.replicator() != nullptr ? journal.replicator()->overhead_bytes() : 0;
    const double scale = 1 + static_cast<double>(overhead) / static_cast<double>(all + 1);
    const auto keeps_too_much = [&](std::uint64_t base) {
      const std::uint64_t kept = all - std::min(all, journal.bytes_before(Sequence{base}));
      return static_cast<double>(kept) * scale > static_cast<double>(*retention.bytes);
    };
    const auto bases = std::views::iota(number(last), number(journal.head()));
    last = last + static_cast<std::uint64_t>(std::ranges::partition_point(bases, keeps_too_much) -
                                             bases.begin());
  }
  return last;
}

std::optional<Sequence> find_base_snapshot(const journal::Journal& journal, Sequence latest,
                                           const Ruleset& current) {
  const auto snapshot = journal.snapshot(std::min(latest, journal.prune_limit()), journal.base());
  if (!snapshot) return std::nullopt;
  const SnapshotHeader header = read_header(snapshot->bytes);
  if (!header.host_rules && !current.agrees_with(header.ruleset)) return std::nullopt;
  return snapshot->sequence;
}

bool prune_to(journal::Journal& journal, Sequence base, const journal::AttachmentSelector& select) {
  journal.start_writing();
  journal.sync(base);
  while (journal.packed() < base) compact_next(journal, base);
  return journal.prune({base, encode(stamp_of(journal, base))}, rest_of_frame_after(journal, base),
                       select);
}

void finish_pruning(journal::Journal& journal) {
  if (journal.may_hold_pruned_records()) prune_to(journal, journal.base());
}

void apply_retention(journal::Journal& journal, const Retention& retention, const Ruleset& current,
                     Time age_limit, const journal::AttachmentSelector& select, const Log& log) {
  finish_pruning(journal);
  if (retention.bytes) journal.flush();
  constexpr std::uint64_t min_fraction_divisor = 8;
  const auto is_worthwhile = [&](Sequence base) {
    return base > journal.base() &&
           base - journal.base() >= (journal.head() - journal.base()) / min_fraction_divisor;
  };
  const Sequence wanted = last_expired_record(journal, retention, age_limit);
  if (!is_worthwhile(wanted)) return;
  for (const auto& [name, position] : journal.cursors()) {
    if (position >= wanted) continue;
    log.warning("prune_held_back",
                fmt::format("{}: the retention would prune up to record {}, but the cursor {:?} is "
                            "at record {}; let its subscriber catch up, or drop the cursor",
                            journal.name(), number(wanted), name, number(position)));
  }
  const std::optional<Sequence> base = find_base_snapshot(journal, wanted, current);
  if (base && is_worthwhile(*base) && prune_to(journal, *base, select))
    log.info("pruned", fmt::format("{}: pruned up to record {}", journal.name(), number(*base)));
}

}  // namespace recount::core
