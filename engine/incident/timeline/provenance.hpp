#pragma once

// Maps records back to the file, line and user of the observation that produced them.

#include <deque>
#include <optional>
#include <string>

#include <recount/detail/codec.hpp>

#include "engine/capture/kube/observation.hpp"
#include "journal/journal.hpp"

namespace recount::incident {

// Reads a journal's attachments in batches as it is asked for them, so calls to `locate` must be in
// order of sequence. The journal must outlive it.
class Provenance {
 public:
  struct Location {
    Sequence first{};  // the first record that the observation produced
    std::string file;
    capture::LineNumber line = 0;
    std::string user;
  };

  explicit Provenance(const journal::Journal& journal) : journal_(&journal) {}

  // The location of the last observation at or before this record, or null if there is none. The
  // result is valid until the next call.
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
    // Skip attachments that are too far back to have produced the wanted record.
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
