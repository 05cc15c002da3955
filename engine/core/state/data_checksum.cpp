#include "engine/core/state/data_checksum.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <recount/error.hpp>

namespace recount::core {
namespace {

using journal::ByteWriter;

// A resource whose data has been encoded, but not hashed yet.
struct EncodedResource {
  Resource* resource;
  std::size_t end;  // where its bytes end in the buffer
  std::uint64_t timers_hash;
};

std::uint64_t hash_part(const char* bytes, std::size_t size, const Resource& resource) {
  return XXH3_64bits_withSeed(bytes, size, number(resource.incarnation));
}

// Converts the bytes from `start` on.
[[gnu::noinline]] void convert_data(ByteWriter& bytes, std::size_t start,
                                    const Conversion& conversion) {
  try {
    const std::string converted = conversion(std::string_view(bytes).substr(start));
    bytes.truncate(start);
    bytes += converted;
  } catch (const DamageError&) {  // NOLINT(bugprone-empty-catch): the checksum will not match
  }
}

// Uses the end of `bytes` for its own encoding, and removes that again.
[[gnu::noinline]] std::uint64_t hash_timers(const Resource& resource, const ResourcePool& pool,
                                            ByteWriter& bytes) {
  const std::size_t start = bytes.size();
  const std::span<const detail::Timer> timers = resource.instance->timers();
  std::uint64_t sum = 0;
  for (std::size_t index = 0; index < timers.size(); ++index) {
    const auto& [deadline, has_fired] = timers[index];
    if (!deadline || pool.is_new_timer(index)) continue;
    bytes += resource.machine->timers[index];
    journal::put_signed(bytes, deadline->time_since_epoch().count());
    journal::put_varint(bytes, has_fired ? 1 : 0);
    sum += hash_part(bytes.data() + start, bytes.size() - start, resource);
    bytes.truncate(start);
  }
  return sum;
}

EncodedResource encode_for_checksum(Resource& resource, const ResourcePool& pool, Encoder& out) {
  const std::size_t start = out.bytes.size();
  const std::uint64_t timers_hash =
      resource.machine->timers.empty() ? 0 : hash_timers(resource, pool, out.bytes);
  resource.instance->save_data(out);
  if (pool.earlier_revision && pool.earlier_revision->to_old_data) [[unlikely]]
    convert_data(out.bytes, start, *pool.earlier_revision->to_old_data);
  journal::put_signed(out.bytes, resource.instance->generation);
  return {&resource, out.bytes.size(), timers_hash};
}

}  // namespace

// The hash reads whole words, and the processor stalls if those were only just written byte by
// byte. So several resources are encoded first, and then hashed.
[[gnu::flatten]] void add_checksums(std::span<Resource* const> resources,
                                    std::span<const std::unique_ptr<ResourcePool>> pools,
                                    Encoder& scratch) {
  constexpr std::size_t most_bytes = 4096;
  std::array<EncodedResource, 64> group;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  scratch.is_for_checksum = true;
  for (auto next = resources.begin(); next != resources.end();) {
    scratch.bytes.clear();
    std::size_t count = 0;
    for (; next != resources.end() && count < group.size() && scratch.bytes.size() < most_bytes;
         ++next) {
      // The slot may have been freed, or given to another resource, since it was listed.
      Resource& resource = **next;
      if (resource.is_present && resource.checksum == 0 && resource.origin == Origin::driven)
          [[likely]]
        group[count++] = encode_for_checksum(resource, *pools[resource.pool], scratch);
    }
    const char* const bytes = scratch.bytes.data();
    for (std::size_t start = 0; const EncodedResource& encoded : std::span(group).first(count)) {
      Resource& resource = *encoded.resource;
      const std::uint64_t sum =
          encoded.timers_hash + hash_part(bytes + start, encoded.end - start, resource);
      const std::uint32_t checksum = std::max(static_cast<std::uint32_t>(sum), std::uint32_t{1});
      // A slot that was listed twice is counted once.
      pools[resource.pool]->checksum += checksum - std::exchange(resource.checksum, checksum);
      start = encoded.end;
    }
  }
}

}  // namespace recount::core
