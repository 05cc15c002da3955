// Implements `backup` from recount/upkeep.hpp.
#include <algorithm>

#include <fmt/core.h>

#include <recount/upkeep.hpp>

#include "engine/core/admin/open_journal.hpp"
#include "engine/core/admin/staging.hpp"
#include "engine/core/admin/verify.hpp"

namespace recount {

Verification core::back_up_journal(const journal::Journal& source,
                                   const std::filesystem::path& folder,
                                   const std::filesystem::path& into, const Rules& rules) {
  recount::Verification verification;
  core::write_staged_journal(folder, into, [&](journal::Journal& copy) {
    copy.copy_from(source);
    copy.close();
    verification = core::verify_journal(copy, rules);
    if (verification.head < source.head())
      verification.faults.push_back({.message = "the copy has fewer records than the original"});
    const auto damage =
        std::ranges::find(verification.faults, false, &recount::Verification::Fault::is_in_rules);
    if (damage == verification.faults.end()) return;
    throw DamageError(
        fmt::format("{}: the copy failed verification, so run verify on the original: {}",
                    source.name(), damage->message));
  });
  return verification;
}

Verification backup(const std::filesystem::path& folder, const std::filesystem::path& into,
                    const Rules& rules) {
  return core::back_up_journal(*journal::Journal::open(folder, journal::Access::read), folder, into,
                               rules);
}

}  // namespace recount
