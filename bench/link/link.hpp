#pragma once

// The benchmark's kind: a network link, with two regions and twelve rows.

#include <cstdint>

#include <recount/kind.hpp>

namespace recount::bench {

struct Dialled {
  static constexpr Tag tag{"Dialled"};
  std::uint32_t peer = 0;
  RECOUNT_FIELDS(peer)
};

struct Answered {
  static constexpr Tag tag{"Answered"};
  std::uint32_t lanes = 0;
  RECOUNT_FIELDS(lanes)
};

struct Dropped {
  static constexpr Tag tag{"Dropped"};
};

struct Probed {
  static constexpr Tag tag{"Probed"};
  bool ok = false;
  RECOUNT_FIELDS(ok)
};

struct Link {
  static constexpr std::string_view kind = "bench.example/Link";
  using Events = recount::Events<Dialled, Answered, Dropped, Probed>;
  struct Data {
    std::uint32_t peer = 0;
    std::uint32_t lanes = 0;
    std::uint32_t probes = 0;
    RECOUNT_FIELDS(peer, lanes, probes)
    bool operator==(const Data&) const = default;
  };
  static const Definition definition;
};

inline void dial(Link::Data& data, const Dialled& event) { data.peer = event.peer; }
inline void connect(Link::Data& data, const Answered& event) { data.lanes = event.lanes; }
inline void hang_up(Link::Data& data, const Dropped& /*event*/) { data.lanes = 0; }
inline void count_probe(Link::Data& data, const Probed& /*event*/) { ++data.probes; }
inline bool passed(const Link::Data& /*data*/, const Probed& event) { return event.ok; }
inline bool failed(const Link::Data& /*data*/, const Probed& event) { return !event.ok; }

}  // namespace recount::bench
