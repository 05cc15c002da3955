#include "engine/core/admin/staging.hpp"

#include <algorithm>
#include <exception>

#include <fmt/core.h>

#include <recount/error.hpp>

namespace recount::core {
namespace {

namespace fs = std::filesystem;

bool is_within(const fs::path& path, const fs::path& folder) {
  std::error_code ignored;
  const fs::path outer = fs::canonical(folder, ignored);
  const fs::path inner = fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  return !outer.empty() && std::ranges::mismatch(outer, inner).in1 == outer.end();
}

}  // namespace

void write_staged_journal(const fs::path& original, const fs::path& into,
                          const std::function<void(journal::Journal&)>& write) try {
  if (into.empty() || is_within(into, original)) {
    throw UsageError(fmt::format("\"{}\" cannot be the destination; name a new or empty folder{}",
                                 into.string(),
                                 original.empty() ? "" : " outside " + original.string()));
  }
  const auto staging = journal::Journal::open(into, journal::Access::staging);
  write(*staging);
  staging->publish();
} catch (const OutcomeUnknown& error) {
  // The outcome is known here: the copy was not published. So throw the underlying error instead.
  std::rethrow_if_nested(error);
  throw;
}

}  // namespace recount::core
