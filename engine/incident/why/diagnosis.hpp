#pragma once

// What a family says of one resource, when asked why.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/incident/diff/edits.hpp"
#include "engine/incident/query/cluster_view.hpp"

namespace recount::incident {

// How likely a trouble is to be the root of others, most likely first.
enum class Weight : std::uint8_t {
  foundation,  // of what others run on
  fault,
  symptom,       // it says that it is unwell, as it would if it were only a victim
  late_symptom,  // likewise, and no change has reached it
  delay,         // it is slow, or has been told to wait
  remnant,       // it is over
};

struct Trouble {
  std::string reason;
  std::string message;
  std::optional<Time> since;
  Weight weight = Weight::fault;
  // While it is younger than this, or of unknown age, it is only work under way.
  Duration patience{};
  bool stands_alone = false;  // nothing beneath the resource can explain it
  // Siblings with the same likeness are one cause. The default is the reason and the message.
  std::optional<std::string> likeness;
  // What it is of, if that is not the resource but something that only its messages name.
  std::optional<Name> culprit;
  std::vector<std::string> remarks;  // whole sentences
  std::vector<Citation> evidence;    // besides the resource itself, and its Events

  [[nodiscard]] bool is_young(std::optional<Time> now) const {
    return patience > Duration::zero() && (!now || !since || *now < later_by(*since, patience));
  }
};

struct Diagnosis {
  std::vector<Trouble> troubles;  // none if all is well
  // Where a cause may lie. One that is found there explains the troubles here.
  std::vector<Subject> leads;
  std::optional<Edit> edit;         // a change of its spec that only the family can see
  std::vector<std::string> limits;  // what the capture cannot show of it
  bool is_cluster_wide = false;
};

// All that cover a resource add to one diagnosis. If none does, it goes by `diagnose_by_health`.
struct Diagnoser {
  Remit remit;
  void (*diagnose)(const Subject& subject, Diagnosis& diagnosis) = nullptr;
};

// Goes by its health and its usual conditions, and takes its children as the leads.
void diagnose_by_health(const Subject& subject, Diagnosis& diagnosis);

[[nodiscard]] Trouble trouble_of(const Condition& condition);
// Of a resource that is being deleted, and should not take longer than `patience`.
[[nodiscard]] Trouble slow_deletion(const Subject& subject, Duration patience);
// Adds what a recent Warning Event says to a trouble that has no better words, and shortens the
// patience with it.
void heed_warnings(const Subject& subject, Trouble& trouble);
// Null unless it has that status.
[[nodiscard]] const Condition* condition_that(const Status& status, std::string_view type,
                                              Truth truth);

}  // namespace recount::incident
