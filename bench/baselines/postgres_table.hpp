#pragma once

// What a host would write on PostgreSQL without recount: one client that inserts and commits a row
// for each event. It runs no machine, stores no transition, and is not fenced.

#include <cstddef>
#include <memory>
#include <string>

#include <recount/detail/codec.hpp>

#include "bench/baselines/bare.hpp"

struct pg_conn;

namespace recount::bench {

// Runs a query whose result is one number. Throws Error.
[[nodiscard]] std::size_t query_number(const std::string& connection, const std::string& query);

// The functions throw Error.
class PostgresTable {
 public:
  // Creates a table of that name, which the destructor drops.
  PostgresTable(const std::string& connection, std::string name);
  ~PostgresTable();
  PostgresTable(const PostgresTable&) = delete;
  PostgresTable& operator=(const PostgresTable&) = delete;

  void insert(const AddressedEvent& next);
  [[nodiscard]] std::size_t rows() const;

 private:
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
  std::string name_;
  Encoder encoder_;
};

}  // namespace recount::bench
