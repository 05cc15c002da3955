#include "engine/capture/clear_values.hpp"

#include <algorithm>

#include <recount/detail/codec.hpp>

#include "engine/capture/kube/hidden_values.hpp"
#include "engine/core/replay/history_reader.hpp"

namespace recount::capture {

std::optional<ClearValues> clear_values_in(const journal::Journal& journal) {
  ClearValues all;
  // Returns whether there was an observation to read.
  const auto read_from = [&](Sequence first, bool reads_to_end) {
    bool has_observation = false;
    journal.read_attachments(first, [&](Sequence /*sequence*/, std::string_view bytes) {
      const auto observation = decode<Observation>(bytes);
      all.are_kept |= observation.journal.are_kept;
      all.are_of_format_1 |= observation.journal.are_of_format_1 || observation.is_format_1;
      has_observation = true;
      return reads_to_end;
    });
    return has_observation;
  };
  if (!read_from(Sequence::none, false)) {
    // A prune by release 1.0 kept no observation, but the state still has the messages.
    if (journal.base() != Sequence::none && core::HistoryReader::is_capture(journal))
      return ClearValues{.are_of_format_1 = true};
    return std::nullopt;
  }
  // The last records may be the ticks of timers, which have no observation.
  const std::uint64_t head = number(journal.head());
  std::uint64_t distance = 64;
  while (!read_from(Sequence{head - std::min(head, distance)}, true) && distance < head)
    distance *= 2;
  return all;
}

std::optional<std::string> clear_values_warning(const journal::Journal& journal, Hiding hiding) {
  const std::optional<ClearValues> clear = clear_values_in(journal);
  if (!clear || hiding == Hiding::secret_data_only || !(clear->are_kept || clear->are_of_format_1))
    return std::nullopt;
  return journal.name() + ": it still holds the values that " +
         (clear->are_kept ? "were stored with --keep-values" : "release 1.0 did not hide") +
         "; before you share it, import it into a new journal";
}

void hide_values_on_reading(journal::Journal& journal, Hiding hiding, bool hides_kept_values) {
  journal.filter_attachments([=](std::string_view bytes) {
    auto observation = decode<Observation>(bytes);
    if (!shows_more_than(observation, hiding) || (observation.keeps_values && !hides_kept_values))
      return std::string(bytes);
    observation.journal.are_of_format_1 |= observation.is_format_1;
    hide_stored_values(observation, hiding);
    return encode(observation);
  });
}

}  // namespace recount::capture
