#include "journal/shared/appender.hpp"

#include <utility>

#include <recount/detail/bytes.hpp>

#include "journal/base/compression.hpp"
#include "journal/shared/entry.hpp"

namespace recount::journal {
namespace {

constexpr const char* other_holder = "another replica has taken over";

}  // namespace

Appender::Appender(SharedLog& log, SharedLog& bulk_log, Lease& lease, std::string holder,
                   Epoch epoch, EntryId last)
    : log_(&log),
      bulk_log_(&bulk_log),
      lease_(&lease),
      holder_(std::move(holder)),
      epoch_(epoch),
      last_(last),
      confirmed_(last.position) {}

// A call gets only a part of the lease, so that there is time to try again on another server.
void Appender::prepare_call(SharedLog& log, std::size_t bytes) {
  constexpr nanoseconds time_per_byte(100);
  lease_->check();
  log.settings.timeout = std::min(
      lease_->remaining(), lease_->length() / 4 + static_cast<std::int64_t>(bytes) * time_per_byte);
}

void Appender::pause_after(const Unavailable& error) {
  constexpr int attempts_per_lease = 100;
  lease_->note_failure(error.what());
  lease_->clock().sleep(lease_->length() / attempts_per_lease, {});
}

void Appender::end_term(const std::string& cause) {
  lease_->end(cause);
  throw Deposed(lease_->describe_end());
}

void Appender::continue_after(EntryId last) {
  const std::scoped_lock lock(mutex_);
  last_ = last;
}

EntryId Appender::append(std::string body, Sequence head) {
  const std::scoped_lock lock(mutex_);
  // A steady stream of appends could keep `keep_lease` from getting the lock. The first renewal
  // shows the other replicas that the claim has succeeded.
  if (beat_ == 0 || is_renewal_due()) retry(*log_, 0, [this] { return renew(); });
  const std::uint64_t body_hash = hash(body);
  const StoredEntry entry{id_after(last_, head, body_hash), head, body_hash, std::move(body)};
  while (!try_append(entry) && !has_arrived(entry)) continue;
  return last_ = entry.id;
}

// Returns false if the outcome is unknown.
bool Appender::try_append(const StoredEntry& entry) try {
  prepare_call(*log_, entry.body.size());
  return log_->append(holder_, entry, last_.sum);
} catch (const Unavailable& error) {
  pause_after(error);
  return false;
}

// A plain read could show an entry that is not replicated. A renewal is a later commit, so its
// success proves that what it has read is replicated.
//
// If the log answers renewals but takes no entry, for example because a disk is full, the renewals
// must not keep the term alive. So one extends the lease only if the entry has arrived.
bool Appender::has_arrived(const StoredEntry& entry) {
  nanoseconds sent_at{};
  const Renewal seen = retry(*log_, 0, [&] {
    sent_at = lease_->clock().now();
    return send_renewal();
  });
  if (seen.next_sum && seen.next_sum != entry.id.sum)
    end_term("the shared log has an entry that this leader did not write");
  if (seen.next_sum) lease_->renew(sent_at);
  return seen.next_sum.has_value();
}

bool Appender::is_renewal_due() const {
  constexpr int tenths_left = 7;  // of the eight with which a renewed lease starts
  return lease_->remaining() < lease_->length() / 10 * tenths_left;
}

void Appender::renew() {
  const nanoseconds sent_at = lease_->clock().now();
  send_renewal();
  lease_->renew(sent_at);
}

Renewal Appender::send_renewal() try {
  const std::optional<Renewal> seen = log_->renew(holder_, ++beat_, last_.position);
  if (!seen) end_term(other_holder);
  if (seen->last_sum != last_.sum) end_term("the shared log has lost acknowledged entries");
  confirmed_ = last_.position;
  return *seen;
} catch (const UnsafeServer& error) {
  end_term(std::string("of this error: ") + error.what());
}

void Appender::keep_lease() {
  const std::scoped_lock lock(mutex_);
  const bool is_idle = std::exchange(last_at_keep_lease_, last_.position) == last_.position;
  const bool should_confirm = is_idle && confirmed_ < last_.position;
  if (!is_renewal_due() && !should_confirm) return;
  try {
    prepare_call(*log_, 0);
    renew();
  } catch (const Error& error) {
    if (!lease_->has_ended()) lease_->note_failure(error.what());
  }
}

SeedId Appender::upload(std::string_view bytes, Sequence record, bool is_temporary, Pace pace) {
  constexpr std::size_t part_size = 1U << 20U;
  const std::string compressed = compress(bytes);
  const SeedId seed{.epoch = epoch_,
                    .serial = ++seeds_,
                    .record = record,
                    .is_temporary = is_temporary,
                    .parts = (compressed.size() + part_size - 1) / part_size,
                    .hash = hash(compressed)};
  LeaseClock& clock = lease_->clock();
  for (std::uint64_t part = 0; part < seed.parts; ++part) {
    const nanoseconds began = clock.now();
    const std::string_view piece = std::string_view(compressed).substr(part * part_size, part_size);
    const auto put_part = [&](SharedLog& log) { return log.put_part(holder_, seed, part, piece); };
    if (!with_bulk_log(put_part, piece.size())) end_term(other_holder);
    keep_lease();
    if (pace == Pace::half_speed && part + 1 < seed.parts) clock.sleep(clock.now() - began, {});
  }
  return seed;
}

void Appender::trim(Position trimmed, const SeedId& seed) {
  const std::scoped_lock lock(mutex_);
  if (!retry(*log_, 0, [&] { return log_->trim(holder_, trimmed, encode_seed_id(seed)); }))
    end_term(other_holder);
}

bool Appender::release() try {
  lease_->end("it has handed over");
  const std::scoped_lock lock(mutex_);
  log_->settings.timeout = lease_->length() / 4;
  is_released_ = is_released_ || log_->release(holder_, last_.position);
  return is_released_;
} catch (const Unavailable&) {
  return false;
}

}  // namespace recount::journal
