#pragma once

// Runs statements on a PostgreSQL primary, with a timeout.

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <libpq-fe.h>
#include <boost/endian/buffers.hpp>

#include <recount/error.hpp>

#include "journal/postgres/connection_string.hpp"

namespace recount::journal {

// The server has answered with an error, so it has not committed the statement.
class StatementFailed : public Unavailable {
 public:
  StatementFailed(const std::string& message, std::string_view sql_state)
      : Unavailable(message),
        is_lock_timeout(sql_state == "55P03"),
        is_table_missing(sql_state == "42P01" || sql_state == "3F000") {}

  bool is_lock_timeout;
  bool is_table_missing;
};

// A statement's parameter. A number is a `bigint`, and has the same bits there. A string is `text`
// or `bytea`, and is not copied.
class Parameter {
 public:
  // NOLINTBEGIN(google-explicit-constructor): parameters are written as a list of values
  template <class Number>
    requires std::is_integral_v<Number> || std::is_enum_v<Number>
  Parameter(Number value) : number_(static_cast<std::uint64_t>(value)) {}
  Parameter(std::string_view bytes) : bytes_(bytes) {}
  Parameter(const std::string& bytes) : bytes_(bytes) {}
  // NOLINTEND(google-explicit-constructor)

  [[nodiscard]] bool is_number() const { return !bytes_; }
  [[nodiscard]] std::string_view bytes() const;

 private:
  boost::endian::big_uint64_buf_t number_{};
  std::optional<std::string_view> bytes_;
};

// The result of a statement. NULL reads as 0 or as an empty string.
class Rows {
 public:
  explicit Rows(PGresult* result = nullptr) : result_(result, PQclear) {}

  [[nodiscard]] PGresult* get() const { return result_.get(); }
  [[nodiscard]] int size() const { return PQntuples(get()); }
  [[nodiscard]] bool has_changed_any() const { return std::string_view(PQcmdTuples(get())) != "0"; }
  [[nodiscard]] bool is_null(int row, int column) const {
    return PQgetisnull(get(), row, column) != 0;
  }
  [[nodiscard]] std::string bytes(int row, int column) const;
  // For a column of any integer type, or of `boolean`.
  [[nodiscard]] std::uint64_t number(int row, int column) const;

 private:
  std::unique_ptr<PGresult, decltype(&PQclear)> result_;
};

// Connects when it is first used, and again after it has been closed. One thread at a time may use
// it. Every failure is Unavailable, and so is a warning: a server whose wait for its standbys is
// cancelled reports success, and only warns.
class Connection {
 public:
  // `name` starts each message.
  Connection(ConnectionString target, std::string name)
      : target_(std::move(target)), name_(std::move(name)) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  [[nodiscard]] bool is_open() const { return connection_ != nullptr; }
  // Blocks for at most the string's `connect_timeout` for each host. The default is 2 seconds.
  void open(bool may_be_read_only);
  void close();

  // These two need an open connection. They close it if the server is silent for `timeout`. They
  // never cancel a statement, because that could end a commit before it has been replicated.

  // Runs one statement, which is prepared when it is first used.
  Rows run(const std::string& statement, std::initializer_list<Parameter> parameters,
           std::chrono::nanoseconds timeout);
  // Runs several statements, which have no parameters.
  void run_script(const std::string& script, std::chrono::nanoseconds timeout);

 private:
  Rows await_result(int was_sent, std::chrono::nanoseconds timeout);
  void await_socket(bool is_sending, std::chrono::nanoseconds timeout);
  [[noreturn]] void close_and_throw(std::string_view cause);

  ConnectionString target_;
  std::string name_;
  std::string warning_;
  std::map<std::string, std::string> prepared_;  // the name of each statement in this session
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_{nullptr, PQfinish};
};

}  // namespace recount::journal
