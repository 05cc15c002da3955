#include "engine/core/replay/checksum_verifier.hpp"

namespace recount::core {

ChecksumVerifier::ChecksumVerifier(StateStore& state_store, const Catalog& catalog)
    : state_store_(&state_store),
      catalog_(&catalog),
      covers_every_machine_(state_store.host_rules.has_value()) {
  state_store.start_checksums();
  for (const auto& pool : state_store.pools()) {
    if (covers_every_machine_) expected_[pool->machine()] = pool->checksum;
  }
}

void ChecksumVerifier::expect(std::span<const FrameChecksum> checksums) {
  for (const FrameChecksum& checksum : checksums)
    expected_[catalog_->at(checksum.machine, Catalog::Category::machine).definition] =
        checksum.value;
}

std::vector<ChecksumVerifier::Mismatch> ChecksumVerifier::compare() {
  changed_.assign(state_store_->unhashed().begin(), state_store_->unhashed().end());
  state_store_->update_checksums();
  std::vector<Mismatch> mismatches;
  for (const auto& pool : state_store_->pools()) {
    const Definition* machine = pool->machine();
    const auto expected = expected_.find(machine);
    if (machine == nullptr || (expected == expected_.end() && !covers_every_machine_)) continue;
    const std::uint32_t recorded = expected != expected_.end() ? expected->second : 0;
    if (recorded == pool->checksum || ignored_.contains(machine)) continue;
    Mismatch& mismatch = mismatches.emplace_back(
        Mismatch{.machine = machine, .recorded = recorded, .replayed = pool->checksum});
    for (const Resource* resource : changed_) {
      if (resource->is_present && resource->machine == machine)
        mismatch.suspects.push_back(resource);
    }
  }
  return mismatches;
}

}  // namespace recount::core
