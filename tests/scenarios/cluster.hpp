#pragma once

#include <map>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

namespace recount::test {

// Plays a script's steps, and writes the audit log that an API server would. See README.md here.
class Cluster {
 public:
  // "NAME SETTING...", which lets NAME stand for those settings.
  void define(const std::vector<std::string>& words);
  // "TIME VERB KIND/NAME SETTING..."
  void step(const std::vector<std::string>& words);

  [[nodiscard]] const std::string& audit_log() const { return audit_log_; }

 private:
  void apply(nlohmann::json& object, const std::string& setting) const;
  void log(const std::string& verb, int code, const nlohmann::json& request,
           const nlohmann::json& response);

  std::map<std::string, std::vector<std::string>> definitions_;
  std::map<std::string, nlohmann::json> objects_;  // by "KIND/NAME"
  std::string now_;
  int steps_ = 0;
  std::string audit_log_;
};

}  // namespace recount::test
