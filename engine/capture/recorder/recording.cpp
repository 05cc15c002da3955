#include "engine/capture/recorder/recording.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>
#include <recount/error.hpp>

#include "engine/capture/kube/object.hpp"
#include "engine/capture/kube/resource_version.hpp"
#include "journal/base/temp_file.hpp"

namespace recount::capture {
namespace {

using namespace std::chrono_literals;

// How long a watch event is buffered.
constexpr Duration reorder_window = 100ms;
// How often a `watching` marker shows that the recorder is still running.
constexpr Duration heartbeat_interval = 5s;
constexpr std::uint64_t snapshot_interval = 100'000;

bool has_numbered_version(const Observation& observation) {
  return observation.version.find_first_not_of("0123456789") == std::string::npos;
}

std::string describe_scope(std::string_view server, std::string_view space) {
  return fmt::format("{} of \"{}\"",
                     space.empty() ? "all namespaces" : fmt::format("the namespace {}", space),
                     server);
}

}  // namespace

Recording::Recording(journal::Journal& journal, const AdapterRegistry& adapters, const Rules& rules,
                     const Kubectl& kubectl, Retention retention,
                     journal::AttachmentSelector kept_observations)
    : journal_(&journal),
      adapters_(&adapters),
      server_(kubectl.server()),
      space_(kubectl.space()),
      writer_(journal, rules, snapshot_interval,
              {.retention = retention,
               .prune_points = core::PrunePoints::snapshot_and_attachments,
               .kept_attachments = std::move(kept_observations),
               .is_live = true}),
      observation_writer_(writer_, adapters, inventory_, stats_, journal) {
  if (journal.head() != Sequence::none) check_same_scope();
  add_recorded_parts();
}

// An object that has not changed since the earlier recording must keep the ids of its parts.
void Recording::add_recorded_parts() {
  journal_->read_attachments(Sequence::none, [&](Sequence /*unused*/, std::string_view bytes) {
    const auto observation = decode<Observation>(bytes);
    if (observation.is_format_1 || !observation.parts.empty())
      adapters_->add_parts(observation, parser_.parse(observation.json), inventory_.parts());
    return true;
  });
}

// Without this, the recorder's memory would grow with every rollout.
void Recording::forget_old_parts() {
  std::set<Name> buffered;
  for (const Observation& observation : buffered_) buffered.insert(observation.name);
  inventory_.parts().forget_all_but([&](const Name& name) {
    return buffered.contains(name) || writer_.state_store().find(name) != nullptr;
  });
  last_forgetting_ = committed_until_;
}

// Without this check, the first lists of another server or namespace would record every object in
// the journal as deleted.
void Recording::check_same_scope() const {
  JsonParser parser;
  Json scope;
  journal_->read_attachments(Sequence::none, [&](Sequence /*unused*/, std::string_view bytes) {
    const auto observation = decode<Observation>(bytes);
    if (observation.form == Form::watching) scope = parser.parse(observation.json);
    return !scope;
  });
  if (!scope) {
    throw UsageError(fmt::format(
        "{}: it is not a recording; record into a new journal, and ask with an -f for each",
        journal_->name()));
  }
  if (scope["server"].text() == server_ && scope["namespace"].text() == space_) return;
  throw UsageError(fmt::format(
      "{}: it is a recording of {}, and this would be of {}; record into a new journal",
      journal_->name(), describe_scope(scope["server"].text(), scope["namespace"].text()),
      describe_scope(server_, space_)));
}

void Recording::begin(std::vector<List> lists) {
  std::set<Name> all_kinds;
  for (const core::Resource* resource : writer_.state_store().sorted_by_incarnation())
    all_kinds.insert({resource->name.group, resource->name.kind});
  for (const List& list : lists) all_kinds.insert(list.kind.name());
  if (journal_->head() != Sequence::none) {
    for (const Name& kind : all_kinds) write_marker(Form::gap, kind, writer_.state_store().time);
  }
  committed_until_ = now();
  write_marker(Form::watching, {}, committed_until_);
  write_lists(std::move(lists), committed_until_);
  writer_.end_prune_point(committed_until_);
  for (const Name& kind : all_kinds) {
    if (!watched_kinds_.contains(kind))
      stats_.warn(kind.kind +
                  " objects are no longer recorded, so answers have them as they last were");
  }
}

// Tells the inventory about the kind and its objects, before any of the objects is written.
void Recording::add_to_inventory(const List& list) {
  const Name kind = list.kind.name();
  inventory_.add_full_listing(kind, space_);
  for (const std::string& category : list.kind.categories)
    inventory_.add_category(kind, category, Inventory::CategoryBasis::definition);
  for (const Observation& observation : list.objects)
    adapters_->add_to_inventory(observation, parser_.parse(observation.json), inventory_);
}

void Recording::relist(std::vector<List> lists) {
  write_buffered(Time::max());
  write_lists(std::move(lists), now());
}

// Children are written before their owners, and removed after their owners. An owner therefore
// never appears to have fewer children than it really had.
void Recording::write_lists(std::vector<List> lists, Time time) {
  for (const List& list : lists) add_to_inventory(list);
  std::ranges::stable_sort(lists, std::greater(), [this](const List& list) {
    return inventory_.owner_depth(list.kind.name().group, list.kind.kind);
  });
  std::set<Name> kinds;
  std::set<Name> present;
  for (List& list : lists) {
    kinds.insert(list.kind.name());
    for (Observation& observation : list.objects) {
      present.insert(observation.name);
      const auto latest = latest_.find(observation.name);
      if (latest == latest_.end() || latest->second.version != observation.version)
        write(std::move(observation), time);
    }
  }
  const auto is_gone = [&](const Name& name) {
    return kinds.contains({name.group, name.kind}) && !present.contains(name);
  };
  for (const core::Resource* resource : writer_.state_store().sorted_by_incarnation()) {
    if (is_gone(resource->name))
      write({.form = Form::removal, .name = resource->name, .uid = resource->uid()}, time);
  }
  std::erase_if(latest_, [&](const auto& entry) { return is_gone(entry.first); });
  for (const Name& kind : kinds) write_marker(Form::listed, kind, time);
  watched_kinds_.merge(kinds);
}

void Recording::add_change(Observation observation) {
  observation.stamp.time = now();
  adapters_->add_to_inventory(observation, parser_.parse(observation.json), inventory_);
  buffered_.push_back(std::move(observation));
}

// Writes as many buffered events as had arrived by `up_to`. Events of different watches can arrive
// a few milliseconds out of order, so they are sorted by resourceVersion. The arrival times keep
// their own order: the first event after sorting gets the first arrival time, and so on.
void Recording::write_buffered(Time up_to) {
  std::vector<Time> arrivals;
  arrivals.reserve(buffered_.size());
  for (const Observation& observation : buffered_) arrivals.push_back(observation.stamp.time);
  if (std::ranges::all_of(buffered_, has_numbered_version))
    std::ranges::stable_sort(buffered_, {}, [](const Observation& observation) {
      return version_order(observation.version);
    });
  std::size_t done = 0;
  for (; done < buffered_.size() && arrivals[done] <= up_to; ++done)
    write(std::move(buffered_[done]), arrivals[done]);
  for (std::size_t left = done; left < buffered_.size(); ++left)
    buffered_[left].stamp.time = arrivals[left];
  buffered_.erase(buffered_.begin(), buffered_.begin() + static_cast<std::ptrdiff_t>(done));
}

void Recording::begin_gap(const ServedKind& kind, bool is_backdated) {
  if (watched_kinds_.erase(kind.name()) == 0) return;
  write_buffered(Time::max());
  write_marker(Form::gap, kind.name(), is_backdated ? committed_until_ : now());
}

void Recording::write(Observation observation, Time time) {
  if (observation.form == Form::removal) latest_.erase(observation.name);
  // Kubernetes deletes every Event after a while, so that deletion carries no information.
  if (observation.form == Form::removal && is_core_event(observation.name)) return;
  observation.source = CaptureType::watch;
  observation.stamp = {std::max(time, writer_.state_store().time), Timing::measured};
  writer_.write_due_ticks(observation.stamp);
  const Sequence sequence = writer_.state_store().head + 1;
  observation.file = journal_->name();
  observation.line = number(sequence);
  observation_writer_.write(observation);
  if (observation.form == Form::object || observation.form == Form::event)
    latest_[observation.name] = {observation.version, sequence};
  if (writer_.should_commit()) writer_.commit();
}

// Writes an observation that describes the recording itself: a heartbeat, or the start or end of a
// gap.
void Recording::write_marker(Form form, const Name& kind, Time time) {
  if (form == Form::watching) last_heartbeat_ = time;
  std::string scope = R"({"server":)";
  append_quoted(scope, server_);
  append_quoted(scope += R"(,"namespace":)", space_);
  write({.form = form, .name = kind, .json = scope + '}'}, time);
}

void Recording::commit() {
  committed_until_ = now() - reorder_window;
  write_buffered(committed_until_);
  if (committed_until_ - last_heartbeat_ >= heartbeat_interval)
    write_marker(Form::watching, {}, committed_until_);
  if (committed_until_ - last_forgetting_ >= 1h) forget_old_parts();
  writer_.write_due_ticks({committed_until_, Timing::measured});
  if (writer_.frame().records() == 0) return;
  writer_.commit();
  if (writer_.is_prune_point_due(committed_until_)) write_prune_point(committed_until_);
}

// Takes a snapshot, and then writes the latest observation of every object again. A merge with
// other captures reads only what follows the base, and would otherwise lack an object that never
// changes.
void Recording::write_prune_point(Time time) {
  writer_.begin_prune_point();
  const Sequence base = journal_->head();
  Sequence oldest = base;
  for (const LatestObservation& latest : latest_ | std::views::values)
    oldest = std::min(oldest, latest.sequence);
  journal::TempFile copies;
  std::vector<journal::TempFile::Extent> extents;
  journal_->read_attachments(oldest, [&](Sequence sequence, std::string_view bytes) {
    const auto latest = latest_.find(decode<Observation>(bytes).name);
    if (latest != latest_.end() && latest->second.sequence <= sequence)
      extents.push_back(copies.append(bytes));
    return true;
  });
  write_marker(Form::watching, {}, time);
  for (const auto& extent : extents) {
    auto observation = decode<Observation>(copies.read(extent));
    observation.is_creation = false;
    write(std::move(observation), time);
  }
  for (const Name& kind : watched_kinds_) write_marker(Form::listed, kind, time);
  writer_.end_prune_point(time);
}

void Recording::finish() {
  write_buffered(Time::max());
  write_marker(Form::watching, {}, now());
  writer_.commit(core::SnapshotPolicy::on_closing);
}

}  // namespace recount::capture
