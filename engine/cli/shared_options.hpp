#pragma once

// The options that several commands share. Each function adds options to a command, and parsing
// stores their values in `request`, which must outlive the command.

#include <optional>
#include <string>

#include <CLI/CLI.hpp>

#include "engine/cli/commands/commands.hpp"

namespace recount::cli {

// Adds -f, and the options that say how to read a capture.
void add_source_options(CLI::App* app, Request& request);
// Adds the options that say which live cluster to read, and how.
void add_cluster_options(CLI::App* app, Request& request);
// Lets a command that has the source options read the live cluster if it is given no -f.
void allow_live_cluster(CLI::App* app, Request& request);
// Adds --name, with which the command's -f may be a database.
void allow_shared_journal(CLI::App* app, Request& request);
void add_share_options(CLI::App* app, Request& request);
void add_forget_options(CLI::App* app, Request& request);
void add_keep_values_flag(CLI::App* app, Request& request);
// --rules and --threads.
void add_replay_options(CLI::App* app, Request& request);
void add_kinds_option(CLI::App* app, Request& request);
void add_namespace_options(CLI::App* app, Request& request);
void add_audit_options(CLI::App* app, Request& request);
void add_keep_size_option(CLI::App* app, Request& request);
void add_recorded_flag(CLI::App* app, Request& request);

// Adds a TIME or DURATION flag. The text is stored unparsed, because the meaning of a TIME depends
// on the journal.
CLI::Option* add_time_option(CLI::App* app, const std::string& flag,
                             std::optional<std::string>& text, const std::string& help);

}  // namespace recount::cli
