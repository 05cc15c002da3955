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
  struct Location {
    Sequence first{};  // of the records that the observation gave
    std::string file;
    capture::LineNumber line = 0;
    std::string user;
  };

  explicit Provenance(const journal::Journal& journal) : journal_(&journal) {}

  // Of the last observation up to that record, or null.
  [[nodiscard]] const Location* locate(Sequence sequence) {
    std::optional<journal::Attachment> last;
    while ((!buffered_.empty() || read_ahead(sequence)) && buffered_.front().sequence <= sequence) {
      last = std::move(buffered_.front());
      buffered_.pop_front();
    }
    if (last) {
      auto observation = decode<capture::Observation>(last->bytes);
      location_ = {last->sequence, std::move(observation.file), observation.line,
                   std::move(observation.user)};
    }
    return location_ ? &*location_ : nullptr;
  }

 private:
  bool read_ahead(Sequence wanted) {
    constexpr std::size_t batch_size = 2000;
    constexpr std::uint64_t max_records_per_observation = 64;
    if (is_exhausted_) return false;
    if (wanted > next_ + max_records_per_observation) {
      next_ = wanted - max_records_per_observation;
      location_.reset();
    }
    journal_->read_attachments(next_, [this](Sequence sequence, std::string_view bytes) {
      buffered_.push_back({sequence, std::string(bytes)});
      next_ = sequence + 1;
      return buffered_.size() < batch_size;
    });
    is_exhausted_ = buffered_.size() < batch_size;
    return !buffered_.empty();
  }

  const journal::Journal* journal_;
  std::deque<journal::Attachment> buffered_;
  Sequence next_ = journal_->base() + 1;
  bool is_exhausted_ = false;
  std::optional<Location> location_;
};

}  // namespace recount::incident
