#pragma once

// The kinds of a small hosting service: servers, and groups that own them. They use indexes,
// an uptime timer, a finalizer and a complete list of conditions.

#include <cstdint>
#include <optional>
#include <string>

#include <recount/kind.hpp>

namespace recount::test {

struct Placed {
  static constexpr Tag tag{"Placed"};
  std::string zone;
  std::string vm;
  RECOUNT_FIELDS(zone, vm)
};

struct Heartbeat {
  static constexpr Tag tag{"Heartbeat"};
};

// An hour later, a timer gives the server this VM. That changes its data, and not its status.
struct MoveScheduled {
  static constexpr Tag tag{"MoveScheduled"};
  std::string vm;
  RECOUNT_FIELDS(vm)
};

// It is Silent until a heartbeat, and is Lost after 10 seconds of uptime without one.
struct Server {
  static constexpr std::string_view kind = "hosting.example/Server";
  using Events = recount::Events<Placed, Heartbeat, MoveScheduled>;
  struct Data {
    std::string zone;
    std::string vm;
    std::string next_vm;
    std::optional<Time> moves_at;
    RECOUNT_FIELDS(zone, vm, next_vm, moves_at)
    bool operator==(const Data&) const = default;
  };
  struct Summary {
    bool alive = false;
    bool operator==(const Summary&) const = default;
  };
  static const Definition definition;
  // The same machine, as it was before it had indexes.
  static const Definition without_indexes;
};

struct Renamed {
  static constexpr Tag tag{"Renamed"};
  std::string title;
  RECOUNT_FIELDS(title)
};

// Counts the live servers below it. Its children are servers, or further groups.
struct Group {
  static constexpr std::string_view kind = "hosting.example/Group";
  using Events = recount::Events<Renamed, Child<Server>, Child<Group>>;
  struct Data {
    std::string title;
    std::int64_t alive = 0;
    std::int64_t reports = 0;  // It is not in the status, and depends on the children's history.
    RECOUNT_FIELDS(title, alive, reports)
    bool operator==(const Data&) const = default;
  };
  struct Summary {
    std::int64_t alive = 0;
    bool operator==(const Summary&) const = default;
  };
  static const Definition definition;
};

}  // namespace recount::test
