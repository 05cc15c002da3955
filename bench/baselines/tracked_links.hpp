#pragma once

// The part of the same-job baselines that does not depend on the database.

#include <memory>
#include <string_view>
#include <vector>

#include <recount/detail/codec.hpp>
#include <recount/sequence.hpp>
#include <recount/time.hpp>

#include "bench/baselines/bare.hpp"

namespace recount::bench {

// The links on Boost.MSM, each with the status that recount gives it: its states, its health, the
// Ready condition with a reason and a transition time, and the count of lanes. The code is written
// for this one machine, so a status is a few integers.
//
// A record holds an event and its transitions. It also holds the sequence of the link's previous
// record, so a link's history can be read without an index.
class TrackedLinks {
 public:
  explicit TrackedLinks(std::size_t count);
  ~TrackedLinks();
  TrackedLinks(const TrackedLinks&) = delete;
  TrackedLinks& operator=(const TrackedLinks&) = delete;

  // Steps the link, updates its status, and replaces `record.bytes` with the record. Throws Error
  // if the link refuses the event. Threads may call this at once for different links.
  void apply(Sequence sequence, Time time, const AddressedEvent& next, Encoder& record);

  // Replays a stored record, and throws Error if that gives other transitions than the record has.
  // The record first waits in a short queue while its link is prefetched, so a replay must end with
  // `finish_replay`.
  void replay(Sequence sequence, std::string_view record);
  void finish_replay();

  [[nodiscard]] std::vector<LinkState> states() const;

 private:
  struct Impl;

  std::unique_ptr<Impl> impl_;
};

}  // namespace recount::bench
