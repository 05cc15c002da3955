#pragma once

// The entry point of each command, and the parsed command line that it receives.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <recount/cli.hpp>
#include <recount/shared_journal.hpp>

#include "engine/incident/specs/kind_catalog.hpp"

namespace recount::cli {

// The value of -o. `table` stands for the command's default text, which for `get` is YAML.
enum class Output : std::uint8_t { table, json, mermaid, dot };

// The live cluster that a command has read. Neither field holds a credential.
struct LiveCluster {
  std::string context;
  std::string server;

  [[nodiscard]] std::string description() const {
    return "the context " + context + " (" + server + ')';
  }
};

// The parsed command line. A command reads only the fields that it has flags for. A field without a
// comment holds the flag of the same name.
struct Request {
  const Console& console;
  const Rules& host_rules;
  const std::vector<KindFile>& host_kinds;
  std::vector<std::string> sources;  // -f; if it is empty, a question reads the live cluster
  std::string into;
  std::string out;
  std::string to;
  std::string name;
  // The journal that --name names, in the database that -f or --to gives. That flag's own field
  // then holds a description of the database, without its password.
  std::optional<SharedJournal> shared;
  std::string folder = ".";  // -f for `plan` and the maintenance commands, or `bench`'s FOLDER
  std::string target;        // KIND or KIND/NAME
  std::vector<std::string> targets;  // the KIND/NAME arguments of `forget`
  std::optional<std::string> space;  // --namespace
  std::optional<std::string> at;
  std::optional<std::string> since;
  std::optional<std::string> until;  // also --before, for `prune`
  std::optional<std::string> captured_at;
  std::optional<std::string> cluster;
  std::optional<std::string> context;
  std::optional<std::string> kubeconfig;
  std::optional<std::string> request_timeout;
  std::optional<std::string> keep_for;
  std::optional<std::uint64_t> keep_size;  // in bytes
  std::optional<std::string> settle;
  std::vector<std::string> kinds;       // the KIND arguments of `record`
  std::vector<std::string> kind_files;  // --kinds
  std::vector<std::string> profiles;    // --rules
  std::vector<std::string> payloads;
  std::vector<std::string> levels;
  std::optional<int> year;
  std::optional<std::size_t> threads;
  std::string mode = "upgrade";
  Output output = Output::table;
  bool recorded = false;
  std::vector<std::string> fields;
  bool events = false;
  bool follow = false;
  bool keep_values = false;
  bool is_dry_run = false;
  bool is_incremental = false;
  bool is_complete = false;
  bool is_once = false;
  bool is_spec_only = false;  // --spec
  bool shows_all = false;     // --all
  bool has_exit_code = false;
  bool trust_server = false;

  mutable std::optional<LiveCluster> live_cluster;  // set once the cluster is known

  // `kinds_for` sets these: all the described kinds, and those of --kinds.
  mutable std::optional<incident::KindCatalog> catalog;
  mutable incident::KindCatalog given_kinds;

  // The warnings that `warn` has printed so far. A JSON answer repeats them.
  mutable std::vector<std::string> warnings;

  // Prints the warning on standard error, and adds it to `warnings`.
  void warn(const std::string& warning) const;
  [[nodiscard]] bool names_kind() const { return !target.empty() && target != "all"; }
  [[nodiscard]] bool is_json() const { return output == Output::json; }
};

// The exit status of the process.
enum class Exit : std::uint8_t { answered = 0, found_fault = 1, failed = 2 };

// Each function runs one command and prints its answer. A command that cannot answer throws Error,
// which `cli::run` turns into a message and `Exit::failed`.
Exit run_bench(const Request& request);
Exit run_describe(const Request& request);
Exit run_plan(const Request& request);
Exit run_import(const Request& request);
Exit run_record(const Request& request);
Exit run_report(const Request& request);
Exit run_why(const Request& request);
Exit run_audit(const Request& request);
Exit run_get(const Request& request);
Exit run_diff(const Request& request);
Exit run_status(const Request& request);
Exit run_timeline(const Request& request);
Exit run_replay(const Request& request);
Exit run_info(const Request& request);
Exit run_verify(const Request& request);
Exit run_backup(const Request& request);
Exit run_restore(const Request& request);
Exit run_forget(const Request& request);
Exit run_share(const Request& request);
Exit run_repair(const Request& request);
Exit run_prune(const Request& request);
Exit run_preview(const Request& request);
Exit run_checkpoint(const Request& request);

}  // namespace recount::cli
