#pragma once

// Decides whether an object is gone because a later dump lacks it.

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "engine/capture/dumps/dump_timeline.hpp"
#include "engine/capture/order/spool.hpp"

namespace recount::capture {

// A list that lacks an object proves that the object is gone, if the list was taken later and does
// not look like a selection. Otherwise it only casts doubt on the object's last version. The
// timeline and the spool must outlive the finder.
class AbsenceFinder {
 public:
  AbsenceFinder(const DumpTimeline& timeline, const Spool& spool);

  // Adds to one object's history a `removal` wherever a list proves the object gone, and a `missed`
  // at the end if a list only casts doubt. The keys must have their times.
  void add_absences(std::vector<SortKey>& history);

 private:
  using Lists = std::vector<const SourcePart*>;
  struct Absence {
    const SourcePart* list = nullptr;
    Form form{};
  };
  // Most searches end at the next list, so these are found on demand.
  struct LaterLists {
    Lists found;
    std::size_t searched = 0;  // the position of the last list that was looked at
  };

  // `last` is the last key of an object that was not seen to be removed.
  [[nodiscard]] std::optional<Absence> find_absence(const SortKey& last);
  [[nodiscard]] std::optional<Absence> find_disputed_absence(const SortKey& last,
                                                             const SourcePart& previous,
                                                             const SourcePart& source) const;
  // What `later` says about an object that it lacks. `source` is where the object was last seen.
  [[nodiscard]] std::optional<Form> judge(const SortKey& last, const SourcePart& source,
                                          const SourcePart& later);
  [[nodiscard]] std::optional<Form> judge_by_owner(const SortKey& last, const SourcePart& source,
                                                   const SourcePart& later);
  [[nodiscard]] bool is_after(const SortKey& last, const SourcePart& later) const;
  [[nodiscard]] bool may_be_selection(const SourcePart& source, const SourcePart& later);
  [[nodiscard]] const Lists& lists_covering(Scope scope);
  // The last of the lists that holds the object, or their `rend`.
  [[nodiscard]] Lists::const_reverse_iterator last_holder(const Lists& lists, const SortKey& key);
  // Of the lists after `list` that have a kind and namespace in common with it, the one at `index`.
  // Returns null if there are too few.
  [[nodiscard]] const SourcePart* list_after(const SourcePart& list, std::size_t index);
  [[nodiscard]] const SourcePart* last_list_after(const SourcePart& list) const;

  const DumpTimeline* timeline_;
  const Spool* spool_;
  JsonParser parser_;
  std::map<Scope, Lists> covering_;
  std::map<const SourcePart*, std::size_t> positions_;  // of each list in the timeline
  // The position of the last list that has each object and uid. It is filled on first use.
  std::map<std::pair<ObjectId, std::uint64_t>, std::size_t> last_positions_;
  std::map<const SourcePart*, LaterLists> after_;
  std::map<std::pair<const SourcePart*, const SourcePart*>, bool> selections_;
};

}  // namespace recount::capture
