#include "journal/postgres/connection.hpp"

#include <poll.h>

#include <sstream>
#include <utility>
#include <vector>

#include <fmt/core.h>

namespace recount::journal {
namespace {

constexpr int binary_format = 1;

// libpq's messages have several lines, with tabs.
std::string as_one_line(std::string_view message) {
  std::istringstream words{std::string(message)};
  std::string line;
  for (std::string word; words >> word;) line += (line.empty() ? "" : " ") + word;
  return line;
}

std::string_view error_field(const PGresult* result, int field) {
  const char* text = PQresultErrorField(result, field);
  return text != nullptr ? text : "";
}

}  // namespace

std::string_view Parameter::bytes() const {
  // libpq takes a null pointer for NULL.
  if (bytes_) return bytes_->empty() ? "" : *bytes_;
  return {reinterpret_cast<const char*>(number_.data()), sizeof(number_)};
}

std::string Rows::bytes(int row, int column) const {
  return {PQgetvalue(get(), row, column),
          static_cast<std::size_t>(PQgetlength(get(), row, column))};
}

std::uint64_t Rows::number(int row, int column) const {
  std::uint64_t value = 0;
  for (const char byte : bytes(row, column)) value = value << 8U | static_cast<unsigned char>(byte);
  return value;
}

void Connection::open(bool may_be_read_only) {
  // A machine that has gone without closing its connections is noticed within about 10 seconds.
  std::map<std::string, std::string> values{{"connect_timeout", "2"},
                                            {"keepalives_idle", "5"},
                                            {"keepalives_interval", "2"},
                                            {"tcp_user_timeout", "10000"}};
  for (const auto& [keyword, value] : target_.values()) values[keyword] = value;
  values["target_session_attrs"] = may_be_read_only ? "primary" : "read-write";
  values["client_encoding"] = "UTF8";
  std::vector<const char*> keywords;
  std::vector<const char*> texts;
  for (const auto& [keyword, value] : values) {
    keywords.push_back(keyword.c_str());
    texts.push_back(value.c_str());
  }
  keywords.push_back(nullptr);
  texts.push_back(nullptr);
  connection_.reset(PQconnectdbParams(keywords.data(), texts.data(), 0));
  if (PQstatus(connection_.get()) != CONNECTION_OK || PQsetnonblocking(connection_.get(), 1) != 0)
    close_and_throw(PQerrorMessage(connection_.get()));
  const auto keep_warning = [](void* warning, const char* message) {
    *static_cast<std::string*>(warning) = message;
  };
  PQsetNoticeProcessor(connection_.get(), keep_warning, &warning_);
}

void Connection::close() {
  connection_.reset();
  prepared_.clear();
  warning_.clear();
}

void Connection::close_and_throw(std::string_view cause) {
  const std::string message =
      fmt::format("{}: the database is unavailable: {}", name_, as_one_line(cause));
  close();
  throw Unavailable(message);
}

Rows Connection::run(const std::string& statement, std::initializer_list<Parameter> parameters,
                     std::chrono::nanoseconds timeout) {
  constexpr Oid bigint_type = 20;
  std::vector<Oid> types;
  std::vector<const char*> values;
  std::vector<int> lengths;
  for (const Parameter& parameter : parameters) {
    types.push_back(parameter.is_number() ? bigint_type : InvalidOid);
    values.push_back(parameter.bytes().data());
    lengths.push_back(static_cast<int>(parameter.bytes().size()));
  }
  const auto count = static_cast<int>(parameters.size());
  auto prepared = prepared_.find(statement);
  if (prepared == prepared_.end()) {
    const std::string name = fmt::format("recount_{}", prepared_.size());
    await_result(
        PQsendPrepare(connection_.get(), name.c_str(), statement.c_str(), count, types.data()),
        timeout);
    prepared = prepared_.emplace(statement, name).first;
  }
  const std::vector formats(parameters.size(), binary_format);
  return await_result(
      PQsendQueryPrepared(connection_.get(), prepared->second.c_str(), count, values.data(),
                          lengths.data(), formats.data(), binary_format),
      timeout);
}

void Connection::run_script(const std::string& script, std::chrono::nanoseconds timeout) {
  await_result(PQsendQuery(connection_.get(), script.c_str()), timeout);
}

void Connection::await_socket(bool is_sending, std::chrono::nanoseconds timeout) {
  const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(timeout).count();
  pollfd socket{.fd = PQsocket(connection_.get()),
                .events = static_cast<short>(is_sending ? POLLIN | POLLOUT : POLLIN)};
  // A host's signals must not make the wait longer.
  for (const auto end = std::chrono::steady_clock::now() + timeout;;) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(end - std::chrono::steady_clock::now());
    if (left.count() <= 0)
      close_and_throw(fmt::format("it has not answered for {} ms", milliseconds));
    if (::poll(&socket, 1, static_cast<int>(left.count())) > 0) break;
  }
  if (PQconsumeInput(connection_.get()) == 0) close_and_throw(PQerrorMessage(connection_.get()));
}

// A statement's result may arrive before its transaction has been committed, so this reads on until
// the server is ready for the next statement.
Rows Connection::await_result(int was_sent, std::chrono::nanoseconds timeout) {
  PGconn* connection = connection_.get();
  int unsent = was_sent != 0 ? PQflush(connection) : -1;
  for (; unsent > 0; unsent = PQflush(connection)) await_socket(true, timeout);
  if (unsent < 0) close_and_throw(PQerrorMessage(connection));
  Rows last;
  for (;;) {
    while (PQisBusy(connection) != 0) await_socket(false, timeout);
    Rows next(PQgetResult(connection));
    if (next.get() == nullptr) break;
    last = std::move(next);
  }
  if (PQstatus(connection) != CONNECTION_OK) close_and_throw(PQerrorMessage(connection));
  if (!warning_.empty()) close_and_throw(warning_);
  const ExecStatusType status = PQresultStatus(last.get());
  if (status == PGRES_COMMAND_OK || status == PGRES_TUPLES_OK) return last;
  throw StatementFailed(fmt::format("{}: the database refused a request: {}", name_,
                                    as_one_line(error_field(last.get(), PG_DIAG_MESSAGE_PRIMARY))),
                        error_field(last.get(), PG_DIAG_SQLSTATE));
}

}  // namespace recount::journal
