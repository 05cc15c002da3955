#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <recount/cli.hpp>

namespace recount::cli {

enum class Output : std::uint8_t { table, json, mermaid, dot };

// The command line, parsed. Each command reads the fields that it has flags for.
struct Request {
  const Console& console;
  const Rules& host_rules;
  std::vector<std::string> sources;
  std::string into;
  std::string out;
  std::string folder = ".";
  std::string target;
  std::optional<std::string> space;
  std::optional<std::string> at;
  std::optional<std::string> since;
  std::optional<std::string> until;
  std::optional<std::string> captured_at;
  std::optional<std::string> context;
  std::optional<std::string> kubeconfig;
  std::optional<std::string> keep_for;
  std::optional<std::uint64_t> keep_size;
  std::optional<std::string> settle;
  std::vector<std::string> kinds;
  std::vector<std::string> profiles;
  std::vector<std::string> payloads;
  std::vector<std::string> levels;
  std::optional<int> year;
  std::string mode = "upgrade";
  Output output = Output::table;
  bool recorded = false;
  std::vector<std::string> fields;
  bool events = false;
  bool follow = false;
  bool is_dry_run = false;
  bool is_complete = false;

  mutable std::vector<std::string> warnings;  // so far, for the answer's JSON

  // Also prints it.
  void warn(const std::string& warning) const;
  [[nodiscard]] bool is_json() const { return output == Output::json; }
};

enum class Exit : std::uint8_t { answered = 0, found_fault = 1, failed = 2 };

// They throw Error if they cannot answer.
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
Exit run_repair(const Request& request);
Exit run_prune(const Request& request);

}  // namespace recount::cli
