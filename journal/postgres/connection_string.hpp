#pragma once

// Parses a libpq connection string, in such a way that no message shows its password.

#include <map>
#include <string>

namespace recount::journal {

class ConnectionString {
 public:
  // Throws UsageError.
  explicit ConnectionString(const std::string& text);

  // The values that the string gives, by libpq's keywords.
  [[nodiscard]] const std::map<std::string, std::string>& values() const { return values_; }
  // A URL with only the user, the hosts, the ports and the database.
  [[nodiscard]] std::string description() const;

 private:
  [[nodiscard]] std::string value_of(const std::string& keyword) const;
  void check_password_is_in_place() const;

  std::map<std::string, std::string> values_;
};

}  // namespace recount::journal
