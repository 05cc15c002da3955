#include "engine/capture/order/absence.hpp"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <set>

namespace recount::capture {
namespace {

bool holds(const SourcePart& part, ObjectId object, std::uint64_t uid) {
  const ListedObject* listed = part.list.find(object);
  return listed != nullptr && (listed->uid == uid || listed->uid == 0 || uid == 0);
}

std::set<KindId> kinds_in(const DumpList& list) {
  const auto kinds = list.highest_versions | std::views::keys;
  return {kinds.begin(), kinds.end()};
}

}  // namespace

AbsenceFinder::AbsenceFinder(const DumpTimeline& timeline, const Spool& spool)
    : timeline_(&timeline), spool_(&spool) {
  for (std::size_t position = 0; const SourcePart* list : timeline.lists())
    positions_[list] = position++;
}

void AbsenceFinder::add_absences(std::vector<SortKey>& history) {
  if (timeline_->lists().empty()) return;
  std::optional<std::size_t> last_whole;  // the last whole version, unless a removal followed
  for (std::size_t end = 0; end <= history.size(); ++end) {
    const bool is_at_end = end == history.size();
    const bool is_replaced = !is_at_end && last_whole && history[end].form == Form::object &&
                             history[end].uid != 0 && history[*last_whole].uid != 0 &&
                             history[end].uid != history[*last_whole].uid;
    if (last_whole && (is_at_end || is_replaced)) {
      SortKey absent = history[*last_whole];
      const SortKey& before = history[end - 1];
      absent.stamp = before.form == Form::missed ? absent.stamp : before.stamp;
      const std::optional<Absence> absence = find_absence(absent);
      const bool is_news =
          absence && (is_at_end ? absence->form != before.form
                                : absence->form == Form::removal && !history[end].is_journaled &&
                                      absence->list->list.stamp.time < history[end].stamp.time);
      if (is_news) {
        absent.form = absence->form;
        absent.source = CaptureType::dump;
        absent.file = static_cast<std::uint32_t>(absence->list - timeline_->parts().data());
        absent.stamp = absence->list->list.stamp;
        absent.is_creation = absent.is_journaled = false;
        history.insert(history.begin() + static_cast<std::ptrdiff_t>(end++), absent);
      }
    }
    if (is_at_end) return;
    if (history[end].form == Form::object) last_whole = end;
    if (history[end].form == Form::removal) last_whole.reset();
  }
}

std::optional<AbsenceFinder::Absence> AbsenceFinder::find_absence(const SortKey& last) {
  const Lists& covering = lists_covering(last.scope);
  const auto listed = last_holder(covering, last);
  const bool is_listed = listed != covering.rend();
  const SourcePart& source = is_listed ? **listed : timeline_->part_of(last);
  const bool is_listed_as_last_seen =
      is_listed && (timeline_->part_of(last).type == SourcePart::Type::list ||
                    source.list.find(last.object)->version == last.version);
  std::optional<Absence> doubt;
  const auto candidate = [&](std::size_t index) {
    if (is_listed) return list_after(source, index);
    return index < covering.size() ? covering[index] : nullptr;
  };
  for (std::size_t index = 0; const SourcePart* later = candidate(index); ++index) {
    if (later->is_journaled || later->list.find(last.object) != nullptr ||
        (is_listed && !timeline_->is_before(source, *later)))
      continue;
    if (!is_listed_as_last_seen && !is_after(last, *later)) continue;
    const std::optional<Form> form = later->list.covers(last.scope)
                                         ? judge(last, source, *later)
                                         : judge_by_owner(last, source, *later);
    if (form == Form::removal) return Absence{later, *form};
    if (form && !doubt) doubt = {later, *form};
  }
  if (doubt || !is_listed || std::next(listed) == covering.rend()) return doubt;
  return find_disputed_absence(last, **std::next(listed), source);
}

// The list before the object's last one lacks it, and may really be the later of the two.
std::optional<AbsenceFinder::Absence> AbsenceFinder::find_disputed_absence(
    const SortKey& last, const SourcePart& previous, const SourcePart& source) const {
  if (source.is_journaled || previous.list.find(last.object) != nullptr ||
      !timeline_->compare(previous, source).is_disputed)
    return std::nullopt;
  return Absence{&source, Form::missed};
}

// Whether the list was taken after a key that is not from a list. The list's stamp may have been
// raised to that of other files, so it is no evidence here.
bool AbsenceFinder::is_after(const SortKey& last, const SourcePart& later) const {
  if (last.stamp.known() && later.earliest > last.stamp.time) return true;
  if (last.source == CaptureType::dump)
    return last.is_journaled && last.stamp.known() && later.earliest == last.stamp.time;
  if (!last.is_numbered || later.list.stamp.timing == Timing::measured) return false;
  const auto highest = later.list.highest_versions.find(last.scope.kind);
  return highest != later.list.highest_versions.end() && highest->second > last.version;
}

std::optional<Form> AbsenceFinder::judge(const SortKey& last, const SourcePart& source,
                                         const SourcePart& later) {
  if (may_be_selection(source, later)) return Form::missed;
  if (later.list.common_labels.empty()) return Form::removal;
  return later.list.may_deselect(parser_.parse(spool_->load(last).json)) ? Form::missed
                                                                         : Form::removal;
}

// A list with no Pod at all does not show whether Pods were asked for. They were, if the list has
// the same other kinds as the earlier one, and the Pod's owner reports that it has no Pods.
std::optional<Form> AbsenceFinder::judge_by_owner(const SortKey& last, const SourcePart& source,
                                                  const SourcePart& later) {
  const Observation observation = spool_->load(last);
  const Name owner = owner_name(observation.name, parser_.parse(observation.json));
  const ListedObject* before = source.list.find(id_of(owner));
  if (before == nullptr || !later.list.covers(before->scope)) return std::nullopt;
  const ListedObject* now = later.list.find(before->id);
  std::set<KindId> kinds = kinds_in(later.list);
  kinds.insert(scope_of({.kind = "Pod"}).kind);
  if (now != nullptr && now->reports_no_replicas && observation.name.kind == "Pod" &&
      kinds == kinds_in(source.list))
    return judge(last, source, later);
  if (now != nullptr && now->is_same_version(*before)) return std::nullopt;
  return Form::missed;
}

bool AbsenceFinder::may_be_selection(const SourcePart& source, const SourcePart& later) {
  const auto [entry, is_new] = selections_.try_emplace({&source, &later});
  if (!is_new) return entry->second;
  // Objects that are not in a List may have been fetched one by one, unless the earlier list was
  // saved in the same way.
  const bool is_unwrapped =
      later.list.number == ListId::none &&
      (source.type != SourcePart::Type::list || source.list.number != ListId::none);
  const SourcePart* latest = last_list_after(later);
  const auto comes_back = [&](const ListedObject& object) {
    return later.list.covers(object.scope) && later.list.find(object.id) == nullptr &&
           object.uid != 0 && holds(*latest, object.id, object.uid);
  };
  return entry->second =
             is_unwrapped || !later.list.is_whole ||
             !later.list.shares_object_or_owner(source.list) ||
             (latest != nullptr && std::ranges::any_of(source.list.objects, comes_back));
}

const AbsenceFinder::Lists& AbsenceFinder::lists_covering(Scope scope) {
  const auto [entry, is_new] = covering_.try_emplace(scope);
  if (is_new) {
    std::ranges::copy_if(timeline_->lists(), std::back_inserter(entry->second),
                         [&](const SourcePart* part) { return part->list.covers(scope); });
  }
  return entry->second;
}

AbsenceFinder::Lists::const_reverse_iterator AbsenceFinder::last_holder(const Lists& lists,
                                                                        const SortKey& key) {
  const auto is_holder = [&](const SourcePart* part) { return holds(*part, key.object, key.uid); };
  if (lists.empty() || is_holder(lists.back())) return lists.rbegin();
  if (lists.size() == 1) return lists.rend();
  if (last_positions_.empty()) {
    for (std::size_t position = 0; const SourcePart* part : timeline_->lists()) {
      for (const ListedObject& object : part->list.objects)
        last_positions_[{object.id, object.uid}] = position;
      ++position;
    }
  }
  std::optional<std::size_t> last;
  for (auto entry = last_positions_.lower_bound({key.object, 0});
       entry != last_positions_.end() && entry->first.first == key.object; ++entry) {
    const std::uint64_t uid = entry->first.second;
    if (uid == key.uid || uid == 0 || key.uid == 0)
      last = std::max(last.value_or(0), entry->second);
  }
  if (!last) return lists.rend();
  const auto end = std::ranges::upper_bound(
      lists, *last, {}, [this](const SourcePart* part) { return positions_.at(part); });
  return std::find_if(std::reverse_iterator(end), lists.rend(), is_holder);
}

const SourcePart* AbsenceFinder::list_after(const SourcePart& list, std::size_t index) {
  const auto [entry, is_new] = after_.try_emplace(&list);
  auto& [found, searched] = entry->second;
  if (is_new) searched = positions_.at(&list);
  while (found.size() <= index && searched + 1 < timeline_->lists().size()) {
    const SourcePart* next = timeline_->lists()[++searched];
    if (next->list.overlaps(list.list)) found.push_back(next);
  }
  return index < found.size() ? found[index] : nullptr;
}

const SourcePart* AbsenceFinder::last_list_after(const SourcePart& list) const {
  for (const SourcePart* part : timeline_->lists() | std::views::reverse) {
    if (part == &list) break;
    if (part->list.overlaps(list.list)) return part;
  }
  return nullptr;
}

}  // namespace recount::capture
