#include "engine/cli/connection_arguments.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include <fmt/core.h>
#include <boost/algorithm/string/predicate.hpp>

#include <recount/error.hpp>
#include <recount/postgres.hpp>

namespace recount::cli {
namespace {

// It also accepts what libpq does not, such as a JDBC URL, so that the error shows no password.
bool is_connection_string(const std::string& text) {
  constexpr std::array first_keywords{
      "host=", "hostaddr=", "port=", "dbname=", "user=", "service="};
  if (std::error_code missing; std::filesystem::exists(text, missing)) return false;
  const std::string scheme = text.substr(0, text.find(":/"));
  return (scheme != text && scheme.find("postgres") != std::string::npos) ||
         boost::icontains(text, "password=") || boost::icontains(text, "pwd=") ||
         std::ranges::any_of(first_keywords,
                             [&](const char* keyword) { return text.starts_with(keyword); });
}

// Skips the flag in "--to=VALUE" and in "-fVALUE".
std::size_t start_of_value(const std::string& argument) {
  if (argument.starts_with("--")) return std::min(argument.find('='), argument.size() - 1) + 1;
  return argument.starts_with('-') ? std::min<std::size_t>(2, argument.size()) : 0;
}

void check_command_takes_database(const std::string& command, const std::string& database) {
  static const std::map<std::string, std::string> reasons{
      {"prune", "only its leader prunes a shared journal; give the host a retention"},
      {"checkpoint",
       "a leader stores a snapshot when it stops; start the build that last led, and stop it "
       "cleanly"},
      {"repair",
       "a shared journal cannot be repaired in place; share an intact cache or a backup under a "
       "new name"},
      {"import",
       "a shared journal cannot be imported; copy it into a folder with `recount backup`"},
      {"restore", "restore needs a folder; copy the journal into one with `recount backup`"},
      {"share", "share takes a folder with -f, and the database with --to"},
      {"plan", "plan needs a folder of manifests"},
      {"bench", "bench needs a folder"}};
  if (const auto reason = reasons.find(command); reason != reasons.end())
    throw UsageError(fmt::format("{}: {}", database, reason->second));
}

}  // namespace

ConnectionArguments::ConnectionArguments(std::vector<std::string>& arguments) {
  for (bool is_connection = false; std::string & argument : arguments) {
    const std::size_t start = start_of_value(argument);
    const bool follows_one =
        std::exchange(is_connection, is_connection_string(argument.substr(start)));
    if (!is_connection) continue;
    if (follows_one && start == 0)
      throw UsageError("a connection string is one argument, so put it in quotes");
    const SharedJournal journal = postgres(argument.substr(start), "unnamed");
    argument.replace(start, std::string::npos, journal.database);
    databases_[journal.database] = journal;
  }
}

void ConnectionArguments::resolve(const std::string& command, Request& request) const {
  if (!request.to.empty() && !databases_.contains(request.to))
    throw UsageError(
        "--to needs a PostgreSQL connection string, such as postgresql://host/database");
  for (const auto& [description, journal] : databases_) {
    const bool is_source =
        request.folder == description || std::ranges::count(request.sources, description) > 0;
    if (request.into == description || request.name == description ||
        (!is_source && request.to != description))
      throw UsageError(description + ": only -f, and --to of `recount share`, take a database");
    if (is_source) check_command_takes_database(command, description);
    if (request.sources.size() > 1 || !request.payloads.empty() || !request.levels.empty())
      throw UsageError(description +
                       ": a shared journal must be the only source; to add to it, copy it with "
                       "`recount backup`");
    if (request.name.empty())
      throw UsageError(description +
                       ": --name is required; use it to name a journal in that database");
    request.shared = journal;
    request.shared->name = request.name;
  }
  if (!request.shared && !request.name.empty())
    throw UsageError(
        "--name names a journal in PostgreSQL, so it needs -f postgresql://...; to select a "
        "resource, write KIND/NAME");
}

}  // namespace recount::cli
