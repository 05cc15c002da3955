#pragma once

// Says where a shared journal is. `postgres` in <recount/postgres.hpp> returns such a value, and
// <recount/replica.hpp> has the classes and functions that take it.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace recount {

namespace journal {
class SharedLog;
}

// Counts the terms of a shared journal's leaders, from 1. A later term has a higher epoch.
using Epoch = std::uint64_t;

// The replica that leads a shared journal.
struct LeaderInfo {
  std::string name;
  std::string address;  // as that replica's options give it
  Epoch epoch = 0;

  bool operator==(const LeaderInfo&) const = default;
};

struct SharedJournal {
  std::string database;  // Identifies the database in messages. It holds no password.
  std::string name;      // The journal's name in that database.
  // Not public. Returns a connection to the log of that name, which is opened when it is first
  // used.
  std::function<std::unique_ptr<journal::SharedLog>(const SharedJournal&)> connect;

  // The journal of one partition of this journal, whose name is "NAME/NUMBER".
  [[nodiscard]] SharedJournal partition(std::uint32_t number) const {
    return {database, name + '/' + std::to_string(number), connect};
  }
  // Identifies the journal in messages.
  [[nodiscard]] std::string description() const {
    return "the journal \"" + name + "\" in " + database;
  }
};

}  // namespace recount
