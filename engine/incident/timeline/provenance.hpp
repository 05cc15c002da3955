#pragma once

#include <deque>
#include <optional>
#include <string>

#include <recount/detail/codec.hpp>

#include "engine/capture/kube/observation.hpp"
#include "journal/journal.hpp"

namespace recount::incident {

// Finds where in a capture records came from. It must be asked in order of sequence.
class Provenance {
 public:
  struct Place {
    Sequence first{};  // of the records that the observation gave
    std::string file;
    capture::LineNumber line = 0;
    std::string user;
  };

  explicit Provenance(const journal::Journal& journal) : journal_(&journal) {}

  // Of the last observation up to that record, or null.
  [[nodiscard]] const Place* of(Sequence sequence) {
    std::optional<journal::Attachment> last;
    while ((!ahead_.empty() || read_ahead(sequence)) && ahead_.front().sequence <= sequence) {
      last = std::move(ahead_.front());
      ahead_.pop_front();
    }
    if (last) {
      auto seen = decode<capture::Observation>(last->bytes);
      place_ = {last->sequence, std::move(seen.file), seen.line, std::move(seen.user)};
    }
    return place_ ? &*place_ : nullptr;
  }

 private:
  bool read_ahead(Sequence wanted) {
    constexpr std::size_t at_once = 2000;
    constexpr std::uint64_t most_records_of_one = 64;
    if (is_exhausted_) return false;
    if (wanted > next_ + most_records_of_one) {
      next_ = wanted - most_records_of_one;
      place_.reset();
    }
    journal_->read_attachments(next_, [this](Sequence sequence, std::string_view bytes) {
      ahead_.push_back({sequence, std::string(bytes)});
      next_ = sequence + 1;
      return ahead_.size() < at_once;
    });
    is_exhausted_ = ahead_.size() < at_once;
    return !ahead_.empty();
  }

  const journal::Journal* journal_;
  std::deque<journal::Attachment> ahead_;
  Sequence next_ = journal_->base() + 1;
  bool is_exhausted_ = false;
  std::optional<Place> place_;
};

}  // namespace recount::incident
