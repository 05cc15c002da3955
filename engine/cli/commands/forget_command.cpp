// `recount forget` erases removed resources from a journal's history.

#include <fmt/format.h>

#include "engine/capture/subjects.hpp"
#include "engine/cli/commands/options.hpp"
#include "engine/cli/commands/source.hpp"
#include "engine/cli/render/json_output.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/core/replica/shared_forget.hpp"

namespace recount::cli {
namespace {

// An erasure cannot be undone, so a name must match in only one namespace and one kind.
std::optional<Name> find_only_match(const Request& request, const std::set<Name>& known,
                                    const std::string& target) {
  const incident::Selection anywhere(target, std::nullopt, kinds_for(request));
  if (!anywhere.has_name())
    throw UsageError(target + ": write KIND/NAME, or use --all with -n to forget a namespace");
  std::vector<Name> matches;
  for (const Name& name : known) {
    if (anywhere.includes(name) && (!request.space || name.space == request.space ||
                                    (request.shows_all && name.space.empty())))
      matches.push_back(name);
  }
  if (matches.size() <= 1) return matches.empty() ? std::nullopt : std::optional(matches.front());
  throw UsageError(fmt::format("{} matches both {} and {}; add -n, or write KIND.GROUP/NAME",
                               target, to_string(matches[0]), to_string(matches[1])));
}

// Adds to `missing` each name and namespace that the journal does not hold.
ForgetOptions choose_resources(const Request& request, std::vector<std::string>& missing) {
  if (request.shows_all ? !request.space : request.targets.empty())
    throw UsageError(
        "name the resources to forget as KIND/NAME, or a namespace with --all -n NAME");
  const auto journal = request.shared
                           ? core::SharedReader(*request.shared).open()
                           : journal::Journal::open(request.folder, journal::Access::read);
  const std::set<Name> known = incident::all_resource_names(*journal);
  ForgetOptions options;
  if (request.shows_all) {
    const std::string& space = options.spaces.emplace_back(request.space.value());
    if (std::ranges::count(known, space, &Name::space) == 0)
      missing.push_back("the namespace " + space);
  }
  for (const std::string& target : request.targets) {
    const std::optional<Name> name = find_only_match(request, known, target);
    if (!name) missing.push_back(target);
    // The empty name matches nothing, and lets the call finish an erasure that was interrupted.
    options.names.push_back(name.value_or(Name()));
  }
  return options;
}

void print_forgotten(const Console& console, const Forgetting& forgotten) {
  if (forgotten.resources == 0) {
    console.out << "Nothing was forgotten.\n";
    return;
  }
  console.out << fmt::format(
      "Forgot {} at @{}, and left {}.\n", format_count(forgotten.resources, "resource"),
      number(forgotten.record), format_count(forgotten.tombstones, "tombstone"));
  for (const Name& ancestor : forgotten.ancestors) {
    console.out << escape_for_terminal(to_string(ancestor))
                << " keeps whatever it has copied from them.\n";
  }
  console.out << "Earlier backups and other copies still hold them.\n";
}

}  // namespace

Exit run_forget(const Request& request) {
  std::vector<std::string> missing;
  const ForgetOptions options = choose_resources(request, missing);
  const Rules rules = default_rules(request);
  const Forgetting forgotten =
      request.shared
          ? core::forget_in_shared_journal(*request.shared, options, {request.trust_server, rules},
                                           capture::subjects_of_attachment)
          : core::forget_in_folder(request.folder, options, rules, capture::subjects_of_attachment);
  for (const std::string& name : missing) {
    request.warn(fmt::format(
        "the journal does not hold {}; it is misspelt, or has been forgotten or pruned already",
        name));
  }
  if (request.is_json()) {
    JsonValue ancestors = JsonValue::array();
    for (const Name& ancestor : forgotten.ancestors)
      add_identity(ancestors.emplace_back(JsonValue::object()), ancestor, "");
    print_answer(
        request.console,
        {{"sequence", forgotten.resources > 0 ? JsonValue(number(forgotten.record)) : JsonValue()},
         {"resources", forgotten.resources},
         {"tombstones", forgotten.tombstones},
         {"ancestors", ancestors}},
        request.warnings);
  } else {
    print_forgotten(request.console, forgotten);
  }
  return missing.empty() ? Exit::answered : Exit::found_fault;
}

}  // namespace recount::cli
