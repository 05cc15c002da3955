#pragma once

// Takes PostgreSQL connection strings out of a command line, before anything can print them.

#include <map>
#include <string>
#include <vector>

#include "engine/cli/commands/commands.hpp"

namespace recount::cli {

class ConnectionArguments {
 public:
  // Replaces each connection string among the arguments with its description, which has no
  // password. Throws UsageError if one is not valid.
  explicit ConnectionArguments(std::vector<std::string>& arguments);

  // Sets `request.shared`, once the arguments have been parsed. Throws UsageError if the command or
  // the flag does not take a database, or if --name is missing or has no use.
  void resolve(const std::string& command, Request& request) const;

 private:
  std::map<std::string, SharedJournal> databases_;  // by their descriptions
};

}  // namespace recount::cli
