// The maintenance commands: `info`, `verify`, `backup`, `restore`, `share`, `repair` and `prune`.
// The work is done by the functions in <recount/upkeep.hpp>; this file prints their results.

#include <algorithm>

#include <fmt/format.h>

#include <recount/upkeep.hpp>

#include "engine/capture/clear_values.hpp"
#include "engine/cli/commands/options.hpp"
#include "engine/cli/commands/source.hpp"
#include "engine/cli/render/json_output.hpp"
#include "engine/cli/render/table.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/cli/render/unchecked_spans.hpp"
#include "engine/core/admin/prune.hpp"
#include "engine/incident/why/kept_observations.hpp"
#include "engine/kinds/built_in.hpp"
#include "journal/shared/cache_storage.hpp"

namespace recount::cli {
namespace {

std::string format_record(Sequence sequence, std::optional<Time> time) {
  return fmt::format("@{}{}", number(sequence), time ? ", at " + format_time(*time) : "");
}

std::string format_counts(const std::map<std::string, std::uint64_t>& counts,
                          std::string (*format_value)(std::uint64_t)) {
  std::vector<std::string> parts;
  for (const auto& [name, count] : counts) {
    if (count > 0) parts.push_back(format_value(count) + ' ' + name);
  }
  return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string format_leader(const std::optional<LeaderInfo>& leader) {
  if (!leader) return "none";
  return leader->address.empty() ? leader->name
                                 : fmt::format("{} ({})", leader->name, leader->address);
}

JsonValue json_of(const JournalInfo& journal_info, capture::ClearValues clear) {
  JsonValue rulesets = JsonValue::array();
  for (const auto& [since, machines] : journal_info.rulesets) {
    JsonValue list = JsonValue::array();
    for (const auto& [name, revision, profiles] : machines)
      list.push_back({{"name", name}, {"revision", revision}, {"profiles", profiles}});
    rulesets.push_back({{"sequence", number(since)}, {"machines", list}});
  }
  JsonValue cursors = JsonValue::object();
  for (const auto& [name, position] : journal_info.cursors) cursors[name] = number(position);
  const std::optional<LeaderInfo>& leader = journal_info.leader;
  return {{"format", journal_info.format},
          {"hasWriter", journal_info.has_writer},
          {"epoch", journal_info.epoch ? JsonValue(*journal_info.epoch) : JsonValue()},
          {"leader",
           leader ? JsonValue{{"name", leader->name}, {"address", leader->address}} : JsonValue()},
          {"keepsValues", clear.are_kept},
          {"hasValuesOfFormat1", clear.are_of_format_1},
          {"base", number(journal_info.base)},
          {"sequence", number(journal_info.head)},
          {"firstTime", cli::json_of(journal_info.first_time)},
          {"lastTime", cli::json_of(journal_info.last_time)},
          {"recordsByType", journal_info.records},
          {"resourcesByMachine", journal_info.resources},
          {"cursors", cursors},
          {"bytes", journal_info.bytes},
          {"bytesByPart", journal_info.bytes_by_part},
          {"rulesets", rulesets}};
}

void print_info(const Console& console, const JournalInfo& journal_info,
                capture::ClearValues clear) {
  Table facts(console, {"", ""});
  facts.add({"Format", std::to_string(journal_info.format)});
  if (journal_info.epoch) {
    facts.add({"Leader", format_leader(journal_info.leader)});
    facts.add({"Epoch", std::to_string(*journal_info.epoch)});
  } else {
    facts.add({"Writer", journal_info.has_writer ? "running" : "none"});
  }
  if (clear.are_kept) facts.add({"Values", "kept with --keep-values; do not share this journal"});
  if (clear.are_of_format_1)
    facts.add(
        {"Values", "some are in clear, as release 1.0 stored them; import it again to share it"});
  if (journal_info.base != Sequence::none) {
    facts.add({"Pruned up to", format_record(journal_info.base, journal_info.first_time)});
  } else if (journal_info.head != Sequence::none) {
    facts.add({"First record", format_record(Sequence{1}, journal_info.first_time)});
  }
  facts.add({"Last record", journal_info.head != Sequence::none
                                ? format_record(journal_info.head, journal_info.last_time)
                                : "none"});
  facts.add({"Records", format_counts(journal_info.records, format_number)});
  facts.add({"Resources", format_counts(journal_info.resources, format_number)});
  facts.add({journal_info.epoch ? "Size of a copy" : "On disk", format_bytes(journal_info.bytes)});
  facts.add({"Of which about", format_counts(journal_info.bytes_by_part, format_bytes)});
  for (const auto& [name, position] : journal_info.cursors)
    facts.add({"Cursor", fmt::format("{} at @{}", name, number(position))});
  facts.flush();

  if (journal_info.rulesets.empty()) return;
  Table rules(console, {"RULES SINCE", "MACHINE", "REVISION", "PROFILES"});
  for (const auto& [since, machines] : journal_info.rulesets) {
    for (std::string label = format_record(since, {});
         const auto& [name, revision, profiles] : machines) {
      rules.add({std::exchange(label, ""), name, std::to_string(revision),
                 fmt::format("{}", fmt::join(profiles, ", "))});
    }
  }
  console.out << '\n';
  rules.flush();
}

JsonValue json_of(const Verification& verification) {
  JsonValue faults = JsonValue::array();
  for (const Verification::Fault& fault : verification.faults) {
    faults.push_back(
        {{"message", fault.message},
         {"sequence", fault.sequence ? JsonValue(number(*fault.sequence)) : JsonValue()},
         {"cached", fault.is_cached},
         {"inRules", fault.is_in_rules}});
  }
  return {{"sound", verification.is_sound()},
          {"base", number(verification.base)},
          {"sequence", number(verification.head)},
          {"snapshots", verification.snapshots},
          {"digest", verification.digest},
          {"unverified", verification.unverified},
          {"unchecked", json_of_spans(verification.unchecked)},
          {"erasures", json_of_erasures(verification.erasures)},
          {"endUnknown", verification.is_end_unknown},
          {"faults", faults}};
}

void print_verified(const Console& console, const std::string& folder,
                    const Verification& verification) {
  for (const std::string& machine : verification.unverified)
    warn(console,
         fmt::format("this build lacks the machine {}, so its records are checked but not replayed",
                     machine));
  for (const Verification::Fault& fault : verification.faults) warn(console, fault.message);
  console.out << fmt::format(
      "{} is sound: {} up to @{}, and {}.\nDigest: {}\n", escape_for_terminal(folder),
      format_count(verification.head - verification.base, "record"), number(verification.head),
      format_count(verification.snapshots, "snapshot"), verification.digest);
  print_unchecked_spans(console, verification.unchecked);
  print_erasures(console, verification.erasures);
}

void print_faults(const Request& request, const Verification& verification) {
  const Console& console = request.console;
  using Fault = Verification::Fault;
  for (const Fault& fault : verification.faults) {
    console.out << apply_style(console, fault.message, Style::bad) << '\n';
    if (fault.sequence && !fault.is_in_rules)
      console.out << "The first bad record is @" << number(*fault.sequence) << ".\n";
  }
  if (std::ranges::all_of(verification.faults, &Fault::is_in_rules)) {
    console.out << "No record is lost. Raise the machine's revision, or make it pure.\n";
    return;
  }
  if (request.shared) {
    console.out << "Keep the replicas' caches. Put this log aside, and share the cache whose last "
                   "record is the highest.\n";
    return;
  }
  if (journal::is_cache(request.folder)) {
    console.out << "This is a replica's cache. Stop the replica and delete the folder, and it is "
                   "filled again.\n";
    return;
  }
  const bool has_records = std::ranges::all_of(
      verification.faults, [](const Fault& fault) { return fault.is_cached || fault.is_in_rules; });
  console.out << (has_records ? "No record is lost. To mend it, run" : "Restore a backup, or run")
              << ": recount repair -f " << escape_for_terminal(shell_quote(request.folder))
              << " --into NEW-JOURNAL\n";
}

JsonValue json_of(const std::optional<Repair::Loss>& loss) {
  return loss ? JsonValue{{"first", number(loss->first)}, {"last", number(loss->last)}}
              : JsonValue();
}

// Returns the last record before the TIME in `text`, or `Sequence::none` if that time has already
// been pruned.
Sequence last_record_before(const Request& request, const std::string& text) try {
  const auto journal = journal::Journal::open(request.folder, journal::Access::read);
  return incident::last_record_before(*journal, incident::parse_moment(*journal, text));
} catch (const PrunedError&) {
  return Sequence::none;
}

std::pair<JournalInfo, std::unique_ptr<journal::Journal>> open_with_info(const Request& request) {
  if (request.shared) {
    const core::SharedReader reader(*request.shared);
    return {reader.info(), reader.open()};
  }
  warn_if_cache(request, request.folder);
  return {info(request.folder), journal::Journal::open(request.folder, journal::Access::read)};
}

void print_copied(const Request& request, const CopiedRecords& copied) {
  if (request.is_json()) {
    return print_json(request.console, {{"records", copied.head - copied.after},
                                        {"sequence", number(copied.head)},
                                        {"lastTime", cli::json_of(copied.last_time)}});
  }
  request.console.out << fmt::format(
      "Copied {}. {} has the state as of {}.\n", format_count(copied.head - copied.after, "record"),
      escape_for_terminal(request.into), format_record(copied.head, copied.last_time));
}

}  // namespace

Exit run_info(const Request& request) {
  const auto [journal_info, journal] = open_with_info(request);
  const auto clear = capture::clear_values_in(*journal).value_or(capture::ClearValues());
  warn_of_losses(request, *journal);
  request.is_json() ? print_answer(request.console, json_of(journal_info, clear), request.warnings)
                    : print_info(request.console, journal_info, clear);
  return Exit::answered;
}

Exit run_verify(const Request& request) {
  const Console& console = request.console;
  const Rules rules = rules_for(request);
  const Verification verification =
      request.shared ? verify(*request.shared, rules) : verify(request.folder, rules);
  if (request.is_json()) {
    print_json(console, json_of(verification));
  } else if (verification.is_sound()) {
    print_verified(console, request.shared ? request.shared->description() : request.folder,
                   verification);
  } else {
    print_faults(request, verification);
  }
  return verification.is_sound() ? Exit::answered : Exit::found_fault;
}

Exit run_backup(const Request& request) {
  const Rules rules = rules_for(request);
  if (!request.shared) warn_if_cache(request, request.folder);
  if (request.is_incremental) {
    print_copied(request, request.shared ? incremental_backup(*request.shared, request.into)
                                         : incremental_backup(request.folder, request.into));
    return Exit::answered;
  }
  const Verification verification = request.shared ? backup(*request.shared, request.into, rules)
                                                   : backup(request.folder, request.into, rules);
  request.is_json() ? print_json(request.console, json_of(verification))
                    : print_verified(request.console, request.into, verification);
  return Exit::answered;
}

Exit run_restore(const Request& request) {
  const incident::Moment moment = incident::parse_moment(
      *journal::Journal::open(request.folder, journal::Access::read), request.at.value());
  if (moment.is_beyond_end)
    request.warn("the backup ends before that time, so any later changes are not in the copy");
  print_copied(request, restore(request.folder, request.into, moment.through));
  return Exit::answered;
}

Exit run_share(const Request& request) {
  const SharedJournal& to = request.shared.value();
  const bool was_cache = journal::is_cache(request.folder);
  const Verification verification = share(
      request.folder, to, {.trust_server = request.trust_server, .rules = default_rules(request)});
  const auto clear =
      capture::clear_values_in(*journal::Journal::open(request.folder, journal::Access::read));
  if (was_cache)
    request.warn(
        "the folder was already a cache; if that was of another shared journal, the two are now "
        "separate journals");
  if (clear && (clear->are_kept || clear->are_of_format_1))
    request.warn(
        "the journal has values in clear, which whoever can read the database can now read");
  if (request.is_json()) {
    print_answer(request.console, json_of(verification), request.warnings);
    return Exit::answered;
  }
  print_verified(request.console, request.folder, verification);
  request.console.out << escape_for_terminal(
                             fmt::format("It is now {}, and the folder is a replica's cache.",
                                         to.description()))
                      << '\n';
  return Exit::answered;
}

Exit run_repair(const Request& request) {
  const Repair saved = repair(request.folder, request.into);
  const Exit exit = saved.is_whole() ? Exit::answered : Exit::found_fault;
  if (request.is_json()) {
    print_json(request.console, {{"base", number(saved.base)},
                                 {"sequence", number(saved.head)},
                                 {"lastTime", cli::json_of(saved.last_time)},
                                 {"lostHistory", json_of(saved.lost_history)},
                                 {"lostChanges", json_of(saved.lost_changes)},
                                 {"lostCursors", saved.lost_cursors},
                                 {"endUnknown", saved.is_end_unknown},
                                 {"remarks", saved.remarks}});
    return exit;
  }
  for (const std::string& remark : saved.remarks) warn(request.console, remark);
  std::ostream& out = request.console.out;
  out << escape_for_terminal(request.into) << " has the state as of "
      << format_record(saved.head, saved.last_time) << ".\n";
  if (const auto& loss = saved.lost_changes)
    out << fmt::format("Lost: @{} to @{}, and all that they did.\n", number(loss->first),
                       number(loss->last));
  if (const auto& loss = saved.lost_history)
    out << fmt::format("Lost from its history: @{} to @{}. What they did is in the state.\n",
                       number(loss->first), number(loss->last));
  if (saved.lost_cursors)
    out << "Lost: changes to cursors. One may be too early, or gone: subscribe under each name "
           "before anything prunes.\n";
  if (saved.is_end_unknown) out << "Its head mark is lost, so there may have been later records.\n";
  if (saved.is_whole()) out << "No record is lost.\n";
  return exit;
}

Exit run_prune(const Request& request) {
  if (!request.until && !request.keep_size)
    throw UsageError("prune needs --before or --keep-size, to say which records to delete");
  PruneOptions options{.is_dry_run = request.is_dry_run, .rules = rules_for(request)};
  options.retention.bytes = request.keep_size;
  if (request.until) options.through = last_record_before(request, *request.until);
  const Pruning pruned = core::prune_journal(
      request.folder, options,
      incident::kept_observations(options.rules, kinds::diagnosers(), kinds_for(request)));
  if (request.is_json()) {
    print_json(request.console, {{"dryRun", request.is_dry_run},
                                 {"records", pruned.base - pruned.old_base},
                                 {"base", number(pruned.base)},
                                 {"baseTime", cli::json_of(pruned.base_time)},
                                 {"bytes", pruned.bytes},
                                 {"heldBy", pruned.held_by}});
    return Exit::answered;
  }
  std::ostream& out = request.console.out;
  if (pruned.base == pruned.old_base) {
    out << (pruned.held_by.empty() ? "Nothing is pruned: it is within that limit.\n"
                                   : "Nothing can be pruned.\n");
  } else {
    out << fmt::format("{} {}, about {}, up to {}.\n",
                       request.is_dry_run ? "This would prune" : "Pruned",
                       format_count(pruned.base - pruned.old_base, "record"),
                       format_bytes(pruned.bytes), format_record(pruned.base, pruned.base_time));
  }
  if (!pruned.held_by.empty())
    out << "It stops there, since " << escape_for_terminal(pruned.held_by) << ".\n";
  return Exit::answered;
}

}  // namespace recount::cli
