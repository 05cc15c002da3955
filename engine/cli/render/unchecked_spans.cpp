#include "engine/cli/render/unchecked_spans.hpp"

#include <fmt/format.h>

#include "engine/cli/render/text.hpp"

namespace recount::cli {

JsonValue json_of_spans(const std::vector<Verification::Span>& spans) {
  JsonValue list = JsonValue::array();
  for (const Verification::Span& span : spans) {
    list.push_back(
        {{"first", number(span.first)}, {"last", number(span.last)}, {"machines", span.machines}});
  }
  return list;
}

void print_unchecked_spans(const Console& console, const std::vector<Verification::Span>& spans) {
  for (const Verification::Span& span : spans) {
    console.out << escape_for_terminal(fmt::format(
                       "Not checked: @{} to @{}, because {} {} {}.", number(span.first),
                       number(span.last),
                       span.is_for_erasure ? "children of" : "this build lacks the rules of",
                       fmt::join(span.machines, ", "),
                       span.is_for_erasure ? "have been forgotten" : "that wrote them"))
                << '\n';
  }
}

JsonValue json_of_erasures(const std::vector<Verification::Erasure>& erasures) {
  JsonValue list = JsonValue::array();
  for (const Verification::Erasure& erasure : erasures) {
    list.push_back(
        {{"sequence", number(erasure.record)},
         {"resources", erasure.resources},
         {"first", number(erasure.first)},
         {"last", number(erasure.last)},
         {"machinesWithoutChecksums", erasure.machines_without_checksums},
         {"trustedMachines", erasure.trusted_machines},
         {"trustedSnapshot",
          erasure.snapshot != Sequence::none ? JsonValue(number(erasure.snapshot)) : JsonValue()}});
  }
  return list;
}

void print_erasures(const Console& console, const std::vector<Verification::Erasure>& erasures) {
  for (const Verification::Erasure& erasure : erasures) {
    std::string text = fmt::format("Forgotten at @{}: {}, from @{} to @{}.", number(erasure.record),
                                   format_count(erasure.resources, "resource"),
                                   number(erasure.first), number(erasure.last));
    if (!erasure.machines_without_checksums.empty()) {
      text += fmt::format(" There, the data of {} has no checksums.",
                          fmt::join(erasure.machines_without_checksums, ", "));
    }
    if (!erasure.trusted_machines.empty()) {
      text += fmt::format(" The transitions of {}, and the state at @{}, are taken on trust.",
                          fmt::join(erasure.trusted_machines, ", "), number(erasure.snapshot));
    }
    console.out << escape_for_terminal(text) << '\n';
  }
}

}  // namespace recount::cli
