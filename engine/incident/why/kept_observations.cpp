#include "engine/incident/why/kept_observations.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <ranges>
#include <set>
#include <tuple>
#include <utility>

#include <recount/detail/codec.hpp>

#include "engine/capture/clear_values.hpp"
#include "engine/capture/dumps/dump_list.hpp"
#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/why/why.hpp"

namespace recount::incident {
namespace {

using capture::CaptureType;
using capture::DumpList;
using capture::Form;
using capture::Observation;

using Place = std::pair<std::string, capture::LineNumber>;

// The places that `why` cites at the end of a journal.
struct CitedPlaces {
  std::set<Place> evidence;
  std::map<Name, std::set<Place>> edits;

  CitedPlaces(const journal::Journal& journal, const Rules& rules,
              std::span<const Diagnoser> diagnosers, const KindCatalog& kinds) {
    const Selection everything("", std::nullopt, kinds);
    const WhyAnswer answer =
        why_at(journal, rules, everything, end_of_journal(journal), diagnosers);
    for (const auto* causes : {&answer.causes, &answer.leftovers, &answer.under_way}) {
      for (const Cause& cause : *causes) add(cause);
    }
  }

  void add(const Cause& cause) {
    for (const Citation& citation : cause.evidence) evidence.emplace(citation.file, citation.line);
    if (cause.edit) add(*cause.edit);
    if (cause.exposed_by) add(*cause.exposed_by);
    for (const Edit& edit : cause.recent_changes) add(edit);
  }

  void add(const Edit& edit) {
    for (const Citation& citation : edit.evidence)
      edits[edit.name].emplace(citation.file, citation.line);
  }
};

// Makes the choice for one prune.
class ObservationChoice {
 public:
  ObservationChoice(const journal::Journal& journal, Sequence base, CitedPlaces cited)
      : journal_(&journal),
        base_(base),
        cited_(std::move(cited)),
        archive_(journal, Sequence::last),
        clear_values_(capture::clear_values_in(journal).value_or(capture::ClearValues())) {}

  void run(const journal::AttachmentVisitor& keep) && {
    core::HistoryReader reader(*journal_, Rules());
    reader.seek(base_);
    for (const core::ResourceState& resource : reader.resources_by_incarnation()) {
      choose_of_object(resource);
      newest_lists_[capture::id_of(resource.name())] = {};
      choose_events(resource);
    }
    // The change to blame may be of an object that is gone, or that the capture never showed.
    for (const Name& name : cited_.edits | std::views::keys) {
      if (!reader.find(name)) choose_edits(name, archive_.observations_of(name, Sequence::last));
    }
    // An Event can be older than the first observation of its object.
    reader.seek(journal_->head());
    for (const core::ResourceState& resource : reader.resources_by_incarnation()) {
      if (resource.incarnation() > base_) choose_events(resource);
    }
    choose_markers();
    emit(keep);
  }

 private:
  using Entry = ObjectArchive::Entry;
  // The record whose observation stores a list, and the list's position there.
  using ListPlace = std::pair<Sequence, std::size_t>;

  // Observations from before the resource's creation are of an earlier object of the same name.
  void choose_of_object(const core::ResourceState& resource) {
    std::span<const Entry> entries = archive_.observations_of(resource.name(), Sequence::last);
    entries = {std::ranges::lower_bound(entries, resource.incarnation(), {}, &Entry::sequence),
               entries.end()};
    choose_edits(resource.name(), entries);
    bool has_whole_version = false;
    std::set<std::pair<Form, std::string>> latest;  // by form and user
    for (const Entry& entry : entries | std::views::reverse) {
      if (entry.sequence > base_) continue;
      bool is_kept = false;
      if (entry.form == Form::told) {
        const RawObject told = archive_.open(entry);
        is_kept = latest.emplace(entry.form, "").second || entry.source == CaptureType::user ||
                  cited_.evidence.contains({told->file, told->line});
      } else if (entry.form == Form::object) {
        is_kept = !std::exchange(has_whole_version, true);
      } else if (!has_whole_version || entry.form == Form::refused_create) {
        is_kept = latest.emplace(entry.form, archive_.open(entry)->user).second;
      }
      if (is_kept) chosen_.insert(entry.sequence);
    }
  }

  // An edit is the difference between an observation and those back to the whole version before.
  void choose_edits(const Name& name, std::span<const Entry> entries) {
    const auto places = cited_.edits.find(name);
    if (places == cited_.edits.end()) return;
    bool needs_earlier = false;
    for (const Entry& entry : entries | std::views::reverse) {
      if (entry.form == Form::told) continue;
      const RawObject observation = archive_.open(entry);
      const bool is_edit = places->second.contains({observation->file, observation->line});
      if (is_edit || needs_earlier) chosen_.insert(entry.sequence);
      needs_earlier = is_edit || (needs_earlier && entry.form != Form::object);
    }
  }

  // A journal never shows that an Event has expired. Without a limit, the Events of an object that
  // lives long would fill a recording, whatever its retention.
  void choose_events(const core::ResourceState& resource) {
    constexpr std::size_t max_per_reason = 10;
    std::map<std::pair<std::string, std::string>, std::size_t> counts;
    const std::vector<ObjectArchive::Event> events =
        archive_.events_of(resource.name(), resource.uid(), base_);
    for (const ObjectArchive::Event& found : events | std::views::reverse) {
      const RawObject event = archive_.open(found.entry);
      if (++counts[{event["type"].scalar(), event["reason"].scalar()}] <= max_per_reason ||
          cited_.evidence.contains({event->file, event->line}))
        chosen_.insert(archive_.observations_of(event->name, base_).back().sequence);
    }
  }

  // Chooses the last marker of each form and name, and notes what the pruned observations showed.
  void choose_markers() {
    std::map<std::pair<Form, Name>, Sequence> latest;
    read_up_to_base([&](Sequence sequence, std::string_view bytes) {
      const auto observation = decode<Observation>(bytes);
      const Form form = observation.form;
      if (form == Form::gap || form == Form::listed || form == Form::watching ||
          form == Form::dumped)
        latest[{form, observation.name}] = sequence;
      if (form == Form::removal && observation.source != CaptureType::dump &&
          cited_.evidence.contains({observation.file, observation.line}))
        chosen_.insert(sequence);
      note_lists(sequence, observation);
      note_coverage(sequence, observation);
    });
    for (const Sequence sequence : latest | std::views::values) chosen_.insert(sequence);
    for (const ListPlace& place : newest_lists_ | std::views::values) chosen_lists_.insert(place);
  }

  // A later import needs the list that each kept observation came from, and the newest list that
  // has each object. A list is stored after the observations that came from it.
  void note_lists(Sequence sequence, const Observation& observation) {
    if (chosen_.contains(sequence)) lists_in_use_.insert(observation.list);
    if (observation.lists.empty()) return;
    ListPlace place(sequence, 0);
    const auto note = [&](capture::ObjectId object) {
      if (const auto found = newest_lists_.find(object); found != newest_lists_.end())
        found->second = place;
    };
    for (const DumpList& list : decode<std::vector<DumpList>>(observation.lists)) {
      if (lists_in_use_.erase(list.id) > 0) chosen_lists_.insert(place);
      for (const capture::ListedObject& object : list.objects) note(object.id);
      if (list.objects.empty()) std::ranges::for_each(list.related, note);
      ++place.second;
    }
  }

  // Returns what is kept of an attachment, which may be only some of its lists, or nothing.
  [[nodiscard]] std::string kept_part(Sequence sequence, std::string_view bytes) const {
    auto observation = decode<Observation>(bytes);
    const bool is_chosen = chosen_.contains(sequence) && observation.form != Form::pruned;
    if (observation.lists.empty()) return std::string(is_chosen ? bytes : "");
    std::vector<DumpList> lists;
    for (std::size_t position = 0;
         DumpList & list : decode<std::vector<DumpList>>(observation.lists)) {
      if (chosen_lists_.contains({sequence, position++})) lists.push_back(std::move(list));
    }
    if (!is_chosen && lists.empty()) return "";
    if (!is_chosen)
      observation = {.form = Form::dumped,
                     .source = CaptureType::dump,
                     .stamp = observation.stamp,
                     .journal = clear_values_};
    observation.lists = lists.empty() ? "" : encode(lists);
    return encode(observation);
  }

  // An observation that shows no kind still shows how long its stream lasted.
  void note_coverage(Sequence sequence, const Observation& observation) {
    const auto note = [&](const Name& name, CaptureType source, const std::string& plural) {
      const Name scope{.group = name.group, .kind = name.kind, .space = name.space};
      auto& [last, stamp] = coverage_[{scope, source, plural}];
      last = sequence;
      if (observation.stamp.known()) stamp = observation.stamp;
    };
    if (observation.form == Form::object || observation.form == Form::pruned) {
      note(observation.name, observation.source, observation.plural);
    } else {
      note(observation.child, observation.source, "");
    }
  }

  void emit(const journal::AttachmentVisitor& keep) const {
    std::multimap<Sequence, std::string> markers;
    for (const auto& [key, last] : coverage_) {
      const auto& [scope, source, plural] = key;
      markers.emplace(last.first, encode(Observation{.form = Form::pruned,
                                                     .source = source,
                                                     .name = scope,
                                                     .stamp = last.second,
                                                     .plural = plural,
                                                     .journal = clear_values_}));
    }
    auto marker = markers.begin();
    read_up_to_base([&](Sequence sequence, std::string_view bytes) {
      if (const std::string kept = kept_part(sequence, bytes); !kept.empty()) keep(sequence, kept);
      for (; marker != markers.end() && marker->first <= sequence; ++marker)
        keep(marker->first, marker->second);
    });
  }

  void read_up_to_base(const std::function<void(Sequence, std::string_view)>& visit) const {
    journal_->read_attachments(Sequence::none, [&](Sequence sequence, std::string_view bytes) {
      if (sequence <= base_) visit(sequence, bytes);
      return sequence <= base_;
    });
  }

  const journal::Journal* journal_;
  Sequence base_;
  CitedPlaces cited_;
  ObjectArchive archive_;
  // The markers repeat this, because the base may hold the values of the pruned observations.
  capture::ClearValues clear_values_;
  std::set<Sequence> chosen_;
  std::set<ListPlace> chosen_lists_;
  std::set<capture::ListId> lists_in_use_;
  std::map<capture::ObjectId, ListPlace> newest_lists_;  // for the objects that exist at the base
  // The last record and time of each kind and namespace, by the source and the API resource name.
  std::map<std::tuple<Name, CaptureType, std::string>, std::pair<Sequence, Stamp>> coverage_;
};

}  // namespace

journal::AttachmentSelector kept_observations(Rules rules, std::vector<Diagnoser> diagnosers,
                                              KindCatalog kinds) {
  return [rules = std::move(rules), diagnosers = std::move(diagnosers), kinds = std::move(kinds)](
             const journal::Journal& journal, Sequence base,
             const journal::AttachmentVisitor& keep) {
    bool has_observations = false;
    journal.read_attachments(Sequence::none, [&](Sequence sequence, std::string_view /*bytes*/) {
      has_observations = sequence <= base;
      return false;
    });
    if (has_observations)
      ObservationChoice(journal, base, CitedPlaces(journal, rules, diagnosers, kinds)).run(keep);
  };
}

}  // namespace recount::incident
