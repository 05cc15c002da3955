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
                       "Not checked: @{} to @{}, because this build lacks the rules of {} that "
                       "wrote them.",
                       number(span.first), number(span.last), fmt::join(span.machines, ", ")))
                << '\n';
  }
}

}  // namespace recount::cli
