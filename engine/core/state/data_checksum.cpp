#include "engine/core/state/data_checksum.hpp"

#include <algorithm>

#include <xxhash.h>

#include <recount/error.hpp>

namespace recount::core {

std::uint32_t checksum_of(const Resource& resource, const ResourcePool& pool, Encoder& scratch) {
  detail::Instance& instance = *resource.instance;
  std::string& bytes = scratch.bytes;
  const auto hash_bytes = [&] {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), number(resource.incarnation));
  };
  bytes.clear();
  scratch.is_for_checksum = true;
  instance.save_data(scratch);
  if (pool.earlier_revision && pool.earlier_revision->to_old_data) {
    try {
      bytes = (*pool.earlier_revision->to_old_data)(bytes);
    } catch (const DamageError&) {  // NOLINT(bugprone-empty-catch): the checksum will not match
    }
  }
  journal::put_signed(bytes, instance.generation);
  std::uint64_t sum = hash_bytes();
  for (std::size_t index = 0; index < resource.machine->timers.size(); ++index) {
    const auto& [deadline, has_fired] = instance.timers()[index];
    if (!deadline || pool.is_new_timer(index)) continue;
    bytes = resource.machine->timers[index];
    journal::put_signed(bytes, deadline->time_since_epoch().count());
    journal::put_varint(bytes, has_fired ? 1 : 0);
    sum += hash_bytes();
  }
  return std::max(static_cast<std::uint32_t>(sum), std::uint32_t{1});
}

}  // namespace recount::core
