#include "bench/baselines/postgres_table.hpp"

#include <array>

#include <libpq-fe.h>

#include <recount/error.hpp>

namespace recount::bench {
namespace {

std::unique_ptr<PGresult, decltype(&PQclear)> checked_result(PGconn* connection, PGresult* result) {
  std::unique_ptr<PGresult, decltype(&PQclear)> owned(result, PQclear);
  if (PQresultStatus(result) == PGRES_COMMAND_OK || PQresultStatus(result) == PGRES_TUPLES_OK)
    return owned;
  throw Error(std::string("PostgreSQL: ") + PQerrorMessage(connection));
}

PGconn* connect_to_primary(const std::string& connection) {
  const std::array<const char*, 3> keywords{"dbname", "target_session_attrs", nullptr};
  const std::array<const char*, 3> values{connection.c_str(), "read-write", nullptr};
  return PQconnectdbParams(keywords.data(), values.data(), 1);
}

std::size_t number_from(PGconn* client, const std::string& query) {
  return std::stoull(PQgetvalue(checked_result(client, PQexec(client, query.c_str())).get(), 0, 0));
}

}  // namespace

std::size_t query_number(const std::string& connection, const std::string& query) {
  return number_from(
      std::unique_ptr<PGconn, void (*)(PGconn*)>(connect_to_primary(connection), PQfinish).get(),
      query);
}

PostgresTable::PostgresTable(const std::string& connection, std::string name)
    : connection_(connect_to_primary(connection), PQfinish), name_(std::move(name)) {
  PGconn* client = connection_.get();
  const std::string create =
      "SET synchronous_commit = on; CREATE TABLE " + name_ +
      " (sequence bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY, time timestamptz DEFAULT now(),"
      " resource int, type int, payload bytea)";
  checked_result(client, PQexec(client, create.c_str()));
  const std::string insert =
      "INSERT INTO " + name_ + " (resource, type, payload) VALUES ($1, $2, $3)";
  checked_result(client, PQprepare(client, "insert", insert.c_str(), 0, nullptr));
}

PostgresTable::~PostgresTable() {
  PQclear(PQexec(connection_.get(), ("DROP TABLE " + name_).c_str()));
}

void PostgresTable::insert(const AddressedEvent& next) {
  encoder_.bytes.clear();
  std::visit(std::ref(encoder_), next.event);
  const std::string link = std::to_string(next.link);
  const std::string type = std::to_string(next.event.index());
  const std::array<const char*, 3> values{link.c_str(), type.c_str(), encoder_.bytes.data()};
  const std::array lengths{0, 0, static_cast<int>(encoder_.bytes.size())};
  const std::array formats{0, 0, 1};
  checked_result(connection_.get(), PQexecPrepared(connection_.get(), "insert", 3, values.data(),
                                                   lengths.data(), formats.data(), 0));
}

std::size_t PostgresTable::rows() const {
  return number_from(connection_.get(), "SELECT count(*) FROM " + name_);
}

}  // namespace recount::bench
