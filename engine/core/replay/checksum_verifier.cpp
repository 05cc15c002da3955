#include "engine/core/replay/checksum_verifier.hpp"

namespace recount::core {

ChecksumVerifier::ChecksumVerifier(StateStore& state_store, const Catalog& catalog)
    : state_store_(&state_store),
      catalog_(&catalog),
      covers_every_machine_(state_store.host_rules.has_value()) {
  state_store.start_checksums();
  for (const auto& pool : state_store.pools()) {
    if (covers_every_machine_) expectation_of(pool->machine()).checksum = pool->checksum;
  }
}

// A machine that had no resources at the start had the checksum 0.
ChecksumVerifier::Expectation& ChecksumVerifier::add_expectation(const Definition* machine) {
  return expected_.emplace_back(
      machine, covers_every_machine_ ? std::optional<std::uint32_t>(0) : std::nullopt);
}

void ChecksumVerifier::expect(std::span<const FrameChecksum> checksums) {
  for (const FrameChecksum& checksum : checksums) {
    expectation_of(catalog_->at(checksum.machine, Catalog::Category::machine).definition).checksum =
        checksum.value;
  }
}

bool ChecksumVerifier::is_expected(std::span<const Definition* const> machines,
                                   std::span<const std::uint32_t> checksums) {
  for (std::size_t index = 0; index < machines.size(); ++index) {
    if (expectation_of(machines[index]).differs_from(checksums[index])) return false;
  }
  return true;
}

bool ChecksumVerifier::matches() {
  state_store_->update_checksums(scratch_);
  for (const auto& pool : state_store_->pools()) {
    if (expectation_of(pool->machine()).differs_from(pool->checksum)) return false;
  }
  return true;
}

std::vector<ChecksumVerifier::Mismatch> ChecksumVerifier::compare() {
  changed_.assign(state_store_->unhashed().begin(), state_store_->unhashed().end());
  state_store_->update_checksums(scratch_);
  std::vector<Mismatch> mismatches;
  for (const auto& pool : state_store_->pools()) {
    const Definition* machine = pool->machine();
    const Expectation& expected = expectation_of(machine);
    if (!expected.differs_from(pool->checksum)) continue;
    const std::uint32_t recorded = expected.checksum.value_or(0);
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
