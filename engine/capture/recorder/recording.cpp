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

constexpr Duration holding_time = 100ms;
constexpr Duration heartbeat = 5s;
constexpr std::uint64_t snapshot_interval = 100'000;

bool has_numbered_version(const Observation& seen) {
  return seen.version.find_first_not_of("0123456789") == std::string::npos;
}

std::string words_for(std::string_view server, std::string_view space) {
  return fmt::format("{} of \"{}\"",
                     space.empty() ? "all namespaces" : fmt::format("the namespace {}", space),
                     server);
}

}  // namespace

Recording::Recording(journal::Journal& journal, const AdapterRegistry& adapters, const Rules& rules,
                     const Kubectl& kubectl, Retention retention)
    : journal_(&journal),
      adapters_(&adapters),
      server_(kubectl.server()),
      space_(kubectl.space()),
      writer_(
          journal, rules, snapshot_interval,
          {.retention = retention, .prune_points = core::PrunePoints::snapshot_and_attachments}),
      scribe_(writer_, adapters, inventory_, tally_) {
  if (journal.head() != Sequence::none) check_same_scope();
}

// Otherwise the first list would delete all that the journal has.
void Recording::check_same_scope() const {
  JsonParser parser;
  Json scope;
  journal_->read_attachments(Sequence::none, [&](Sequence /*unused*/, std::string_view bytes) {
    const auto seen = decode<Observation>(bytes);
    if (seen.form == Form::watching) scope = parser.parse(seen.json);
    return !scope;
  });
  if (!scope) {
    throw UsageError(fmt::format(
        "{}: it is not a recording; record into a new journal, and ask with an -f for each",
        journal_->name()));
  }
  if (scope["server"].text() == server_ && scope["namespace"].text() == space_) return;
  throw UsageError(
      fmt::format("{}: it is a recording of {}, and this would be of {}; record into a new journal",
                  journal_->name(), words_for(scope["server"].text(), scope["namespace"].text()),
                  words_for(server_, space_)));
}

void Recording::begin(std::vector<List> lists) {
  std::set<Name> missed;
  for (const core::Resource* resource : writer_.state_store().sorted_by_incarnation())
    missed.insert({resource->name.group, resource->name.kind});
  for (const List& list : lists) missed.insert(list.kind.name());
  if (journal_->head() != Sequence::none) {
    for (const Name& kind : missed) write_mark(Form::gap, kind, writer_.state_store().time);
  }
  heard_ = now();
  write_mark(Form::watching, {}, heard_);
  write_lists(std::move(lists), heard_);
  writer_.end_prune_point(heard_);
  for (const Name& kind : missed) {
    if (!followed_.contains(kind))
      tally_.warn(kind.kind +
                  " objects are no longer recorded, so answers have them as they last were");
  }
}

void Recording::survey(const List& list) {
  const Name kind = list.kind.name();
  inventory_.add_full_listing(kind, space_);
  for (const std::string& category : list.kind.categories)
    inventory_.add_category(kind, category, Inventory::CategoryBasis::definition);
  for (const Observation& seen : list.objects)
    adapters_->survey(seen, parser_.parse(seen.json), inventory_);
}

void Recording::relist(std::vector<List> lists) {
  write_held(Time::max());
  write_lists(std::move(lists), now());
}

// Children come first and go last, so that no owner is ever counted short of them.
void Recording::write_lists(std::vector<List> lists, Time time) {
  for (const List& list : lists) survey(list);
  std::ranges::stable_sort(lists, std::greater(), [this](const List& list) {
    return inventory_.owner_depth(list.kind.name().group, list.kind.kind);
  });
  std::set<Name> kinds;
  std::set<Name> present;
  for (List& list : lists) {
    kinds.insert(list.kind.name());
    for (Observation& seen : list.objects) {
      present.insert(seen.name);
      const auto latest = latest_.find(seen.name);
      if (latest == latest_.end() || latest->second.version != seen.version)
        write(std::move(seen), time);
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
  for (const Name& kind : kinds) write_mark(Form::listed, kind, time);
  followed_.merge(kinds);
}

void Recording::add_change(Observation seen) {
  seen.stamp.time = now();
  adapters_->survey(seen, parser_.parse(seen.json), inventory_);
  held_.push_back(std::move(seen));
}

// Watches overtake each other by milliseconds. The versions give the order, and the arrivals the
// times, in that order.
void Recording::write_held(Time up_to) {
  std::vector<Time> arrivals;
  arrivals.reserve(held_.size());
  for (const Observation& seen : held_) arrivals.push_back(seen.stamp.time);
  if (std::ranges::all_of(held_, has_numbered_version))
    std::ranges::stable_sort(held_, {},
                             [](const Observation& seen) { return version_order(seen.version); });
  std::size_t done = 0;
  for (; done < held_.size() && arrivals[done] <= up_to; ++done)
    write(std::move(held_[done]), arrivals[done]);
  for (std::size_t left = done; left < held_.size(); ++left)
    held_[left].stamp.time = arrivals[left];
  held_.erase(held_.begin(), held_.begin() + static_cast<std::ptrdiff_t>(done));
}

void Recording::begin_gap(const ServedKind& kind, bool is_backdated) {
  if (followed_.erase(kind.name()) == 0) return;
  write_held(Time::max());
  write_mark(Form::gap, kind.name(), is_backdated ? heard_ : now());
}

void Recording::write(Observation seen, Time time) {
  if (seen.form == Form::removal) latest_.erase(seen.name);
  // That an Event has expired says nothing.
  if (seen.form == Form::removal && is_core_event(seen.name)) return;
  seen.source = Source::watch;
  seen.stamp = {std::max(time, writer_.state_store().time), Timing::measured};
  writer_.advance(seen.stamp);
  const Sequence sequence = writer_.state_store().head + 1;
  seen.file = journal_->name();
  seen.line = number(sequence);
  scribe_.write(seen);
  if (seen.form == Form::object || seen.form == Form::event)
    latest_[seen.name] = {seen.version, sequence};
  if (writer_.should_commit()) writer_.commit();
}

void Recording::write_mark(Form form, const Name& kind, Time time) {
  if (form == Form::watching) beaten_ = time;
  std::string scope = R"({"server":)";
  append_quoted(scope, server_);
  append_quoted(scope += R"(,"namespace":)", space_);
  write({.form = form, .name = kind, .json = scope + '}'}, time);
}

void Recording::commit() {
  heard_ = now() - holding_time;
  write_held(heard_);
  if (heard_ - beaten_ >= heartbeat) write_mark(Form::watching, {}, heard_);
  writer_.advance({heard_, Timing::measured});
  if (writer_.frame().records() == 0) return;
  writer_.commit();
  if (writer_.is_prune_point_due(heard_)) lay_base(heard_);
}

// A pruned journal must still hold the objects that have not changed since, so all are written
// again after each snapshot.
void Recording::lay_base(Time time) {
  writer_.begin_prune_point();
  const Sequence base = journal_->head();
  Sequence oldest = base;
  for (const Latest& latest : latest_ | std::views::values)
    oldest = std::min(oldest, latest.sequence);
  journal::TempFile copies;
  std::vector<journal::TempFile::Extent> places;
  journal_->read_attachments(oldest, [&](Sequence sequence, std::string_view bytes) {
    const auto latest = latest_.find(decode<Observation>(bytes).name);
    if (latest != latest_.end() && latest->second.sequence <= sequence)
      places.push_back(copies.append(bytes));
    return true;
  });
  write_mark(Form::watching, {}, time);
  for (const auto& place : places) {
    auto seen = decode<Observation>(copies.read(place));
    seen.is_creation = false;
    write(std::move(seen), time);
  }
  for (const Name& kind : followed_) write_mark(Form::listed, kind, time);
  writer_.end_prune_point(time);
}

void Recording::finish() {
  write_held(Time::max());
  write_mark(Form::watching, {}, now());
  writer_.commit(core::SnapshotPolicy::on_closing);
}

}  // namespace recount::capture
