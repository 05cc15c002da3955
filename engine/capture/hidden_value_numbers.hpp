#pragma once

// Replaces the digests of hidden values by numbers that a journal can store.

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <recount/sequence.hpp>

#include "engine/capture/kube/observation.hpp"
#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

// Numbers hidden values in the order of their first appearance. Two values get the same number only
// if they are equal and are in the same field of the same object. The ReplicaSets of one owner
// count as one object, so that their templates can be compared.
//
// Memory is bounded for each existing object. A value that returns after very many other values
// therefore gets a new number.
class HiddenValueNumbers {
 public:
  // Replaces the provisional values in `observation.hidden`. `object` is the observation's JSON,
  // and `next_record` is the first record that the observation will produce.
  void assign(Observation& observation, Json object, Sequence next_record);
  // Call this when the object is removed.
  void forget(const Name& name);

 private:
  struct Entry {
    std::uint64_t digest = 0;  // of the field's path and its provisional value
    std::uint64_t number = 0;
    std::uint64_t last_version = 0;
  };
  struct Table {
    std::string owner;                              // set if ReplicaSets share the table
    std::vector<std::pair<Series, Series>> series;  // provisional and stored
    std::vector<Entry> entries;                     // sorted by digest
    std::uint64_t last_number = 0;
    std::uint64_t versions = 0;
  };

  Table& table_of(const Name& name, Json object);
  Series stored_series(Table& table, Series provisional, Sequence next_record);

  std::map<Name, std::shared_ptr<Table>> by_object_;
  std::map<std::string, std::shared_ptr<Table>> by_owner_;
  std::uint64_t last_series_ = 0;
};

}  // namespace recount::capture
