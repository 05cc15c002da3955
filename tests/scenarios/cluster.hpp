#pragma once

// A fake cluster for the scenario scripts. README.md in this folder describes the script syntax.

#include <map>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

namespace recount::test {

// Applies a script's steps to objects in memory, and builds the audit log that an API server would
// write for those steps.
class Cluster {
 public:
  // `words` is "NAME SETTING...". Afterwards NAME stands for those settings.
  void define(const std::vector<std::string>& words);
  // `words` is "TIME VERB KIND/NAME SETTING...".
  void step(const std::vector<std::string>& words);

  [[nodiscard]] const std::string& audit_log() const { return audit_log_; }

 private:
  void apply(nlohmann::json& object, const std::string& setting) const;
  void log(const std::string& verb, int code, const nlohmann::json& request,
           const nlohmann::json& response);

  std::map<std::string, std::vector<std::string>> definitions_;
  std::map<std::string, nlohmann::json> objects_;  // by "KIND/NAME"
  std::string now_;
  std::string user_;  // of the current step
  int steps_ = 0;
  std::string audit_log_;
};

}  // namespace recount::test
