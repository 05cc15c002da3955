#include "engine/capture/hidden_value_numbers.hpp"

#include <algorithm>

#include "engine/capture/kube/field_path.hpp"
#include "engine/capture/kube/fingerprint.hpp"
#include "engine/capture/kube/object.hpp"

namespace recount::capture {

void HiddenValueNumbers::assign(Observation& observation, Json object, Sequence next_record) {
  // A value is remembered for at least this many versions of its object.
  constexpr std::uint64_t remembered_versions = 1024;
  if (std::ranges::none_of(observation.hidden, &OpaqueValue::is_provisional)) return;
  const std::vector<std::string> paths = hidden_paths(object, observation.hidden.size());
  observation.hidden.resize(paths.size());
  Table& table = table_of(observation.name, object);
  if (++table.versions % remembered_versions == 0) {
    std::erase_if(table.entries, [&](const Entry& entry) {
      return entry.last_version + remembered_versions < table.versions;
    });
  }
  for (std::size_t at = 0; at < paths.size(); ++at) {
    OpaqueValue& value = observation.hidden[at];
    if (!value.is_provisional()) continue;
    const std::uint64_t digest =
        mix_hash(paths[at], value.id + static_cast<std::uint64_t>(value.series));
    auto entry = std::ranges::lower_bound(table.entries, digest, {}, &Entry::digest);
    if (entry == table.entries.end() || entry->digest != digest)
      entry = table.entries.insert(entry, {.digest = digest, .number = ++table.last_number});
    entry->last_version = table.versions;
    value = {stored_series(table, value.series, next_record), entry->number};
  }
}

HiddenValueNumbers::Table& HiddenValueNumbers::table_of(const Name& name, Json object) {
  const Json controller = name.kind == "ReplicaSet" ? controller_of(object) : Json();
  const std::string owner = controller ? name.space + '/' + controller["name"].scalar() : "";
  if (const auto found = by_object_.find(name); found != by_object_.end()) {
    // A ReplicaSet that loses its owner keeps its table.
    if (owner.empty() || found->second->owner == owner) return *found->second;
    forget(name);
  }
  std::shared_ptr<Table>& table = by_object_[name];
  if (!owner.empty()) table = by_owner_[owner];
  if (!table) table = std::make_shared<Table>(Table{.owner = owner});
  if (!owner.empty()) by_owner_[owner] = table;
  return *table;
}

// A series is numbered after its first record, so that no later import uses the same number.
Series HiddenValueNumbers::stored_series(Table& table, Series provisional, Sequence next_record) {
  // The values of one observation come from at most three series.
  constexpr std::uint64_t series_per_record = 4;
  const auto found =
      std::ranges::find(table.series, provisional, &std::pair<Series, Series>::first);
  if (found != table.series.end()) return found->second;
  last_series_ = std::max(last_series_ + 1, number(next_record) * series_per_record);
  return table.series.emplace_back(provisional, Series{last_series_}).second;
}

void HiddenValueNumbers::forget(const Name& name) {
  const auto removed = by_object_.extract(name);
  // The last two references to a shared table are this one and the one in `by_owner_`.
  if (removed && removed.mapped().use_count() == 2) by_owner_.erase(removed.mapped()->owner);
}

}  // namespace recount::capture
