#include "journal/postgres/connection_string.hpp"

#include <algorithm>
#include <memory>
#include <sstream>

#include <fmt/core.h>
#include <libpq-fe.h>
#include <boost/algorithm/string/predicate.hpp>

#include <recount/error.hpp>

namespace recount::journal {
namespace {

[[noreturn]] void throw_invalid(std::string_view cause) {
  throw UsageError(fmt::format("the PostgreSQL connection string is not valid: {}", cause));
}

// libpq quotes the part that it cannot parse, and that part may be the password.
std::string without_quoted_input(std::string message) {
  constexpr std::string_view quoted_sign = "\"=\"";
  message.erase(message.find_last_not_of('\n') + 1);
  std::size_t first = message.find('"');
  if (first != std::string::npos && message.substr(first).starts_with(quoted_sign))
    first = message.find('"', first + quoted_sign.size());
  if (first == std::string::npos) return message;
  return message.replace(first, message.rfind('"') + 1 - first, "\"...\"");
}

}  // namespace

ConnectionString::ConnectionString(const std::string& text) {
  char* error = nullptr;
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(text.c_str(), &error), PQconninfoFree);
  const std::unique_ptr<char, decltype(&PQfreemem)> message(error, PQfreemem);
  if (!options && !message) throw std::bad_alloc();
  if (!options) throw_invalid(without_quoted_input(message.get()));
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) values_[option->keyword] = option->val;
  }
  check_password_is_in_place();
}

std::string ConnectionString::value_of(const std::string& keyword) const {
  const auto found = values_.find(keyword);
  return found != values_.end() ? found->second : "";
}

// After each of these mistakes, libpq takes a part of the password for another value, and shows
// that value in its errors. A host that starts with @ is an abstract socket.
void ConnectionString::check_password_is_in_place() const {
  for (const auto& [keyword, value] : values_) {
    if (!keyword.ends_with("password") &&
        (boost::icontains(value, "password=") || boost::icontains(value, "pwd=")))
      throw_invalid(
          fmt::format("its password has become a part of \"{}\", so a value is missing, or the "
                      "settings are not separated by spaces",
                      keyword));
  }
  const auto has_at_sign = [](const auto& entry) {
    return !entry.first.ends_with("password") && entry.first != "user" &&
           !entry.second.starts_with('/') &&
           entry.second.find('@', entry.first == "host" ? 1 : 0) != std::string::npos;
  };
  if (std::ranges::any_of(values_, has_at_sign) ||
      value_of("port").find_first_not_of("0123456789,") != std::string::npos) {
    throw_invalid(
        "its port is not a number, or it has an @ in the wrong place; in the password of a URL, "
        "write @ as %40 and / as %2F");
  }
}

std::string ConnectionString::description() const {
  std::string text = "postgresql://";
  if (const std::string user = value_of("user"); !user.empty()) text += user + '@';
  std::istringstream hosts(value_of(values_.contains("host") ? "host" : "hostaddr"));
  std::istringstream ports(value_of("port"));
  std::string port;  // A single port is for all the hosts.
  for (std::string host, separator; std::getline(hosts, host, ','); separator = ",") {
    if (!ports.eof()) std::getline(ports, port, ',');
    text += separator + host + (port.empty() ? "" : ":" + port);
  }
  return text + '/' + value_of("dbname");
}

}  // namespace recount::journal
