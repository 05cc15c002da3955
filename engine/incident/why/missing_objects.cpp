#include "engine/incident/why/missing_objects.hpp"

#include <algorithm>
#include <cctype>
#include <functional>

#include <fmt/core.h>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/why/changes.hpp"

namespace recount::incident {
namespace {

bool says_missing(const std::string& text, const Name& target) {
  std::string letters = capture::lower_case(text);
  const auto has = [&](std::string_view part) { return letters.find(part) != std::string::npos; };
  const bool denies =
      has("not found") || has("was found") || has("does not exist") || has("is not present");
  std::erase(letters, ' ');
  return denies && has(capture::lower_case(target.kind)) && mentions(text, target.name);
}

}  // namespace

bool mentions(std::string_view text, std::string_view name) {
  const auto is_in_name = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '-';
  };
  for (std::size_t at = text.find(name); !name.empty() && at != std::string_view::npos;
       at = text.find(name, at + 1)) {
    const std::size_t end = at + name.size();
    if ((at == 0 || !is_in_name(text[at - 1])) && (end == text.size() || !is_in_name(text[end])))
      return true;
  }
  return false;
}

Suspect reference_suspect(const ResourceView& source, const Link& link) {
  // An owner has the same field in its template, so only the end of the path is the same.
  const std::size_t last_spec = link.path.rfind("spec.");
  return {.name = topmost_owner(source).name(),
          .fields = {last_spec == std::string::npos ? link.path : link.path.substr(last_spec)}};
}

void blame_missing_target(const ResourceView& source, const Link& link, Problem& problem) {
  const Name& target = link.target;
  const RawObject removal = removal_of(source.cluster(), target);
  const std::string user = kind_and_name(topmost_owner(source).name());
  if (!problem.message.empty())
    problem.remarks.insert(problem.remarks.begin(),
                           fmt::format("{}: {}", kind_and_name(source.name()), problem.message));
  problem.message = fmt::format("{} {}, and {} needs it.", kind_and_name(target),
                                removal ? "was deleted and is missing" : "does not exist", user);
  problem.reason = "NotFound";
  problem.blamed_resource = target;
  problem.group_key = target.name;
  problem.rank = problem.rank == Rank::past_failure ? problem.rank : Rank::fault;
  problem.grace_period = {};
  problem.suspects = {{.name = target}, reference_suspect(source, link)};
  problem.blames_last_change = false;
  problem.add_details = nullptr;
  problem.next = kubectl_command(target.space, {"get", kubectl_kind(target)});
  removal.cite(problem.evidence, "its deletion");
}

void check_for_missing_targets(const ResourceView& source, Problem& problem) {
  // A diagnoser that names suspects knows what explains the problem. An old Event or a deleted
  // object is then beside the point.
  const bool is_unexplained = problem.suspects.empty() && problem.rank != Rank::past_failure;
  const auto is_absent = [](const Link& link) {
    return !link.resource && (link.meaning == Meaning::needs || link.meaning == Meaning::scales);
  };
  std::vector<Link> links = links_from(source);
  std::erase_if(links, std::not_fn(is_absent));
  if (links.empty()) return;
  const RawObject event = is_unexplained ? recent_warning(source) : RawObject();
  for (const Link& link : links) {
    if (says_missing(problem.message, link.target))
      return blame_missing_target(source, link, problem);
    if (!says_missing(event_message(event), link.target)) continue;
    add_event_to_message(event, problem);
    return blame_missing_target(source, link, problem);
  }
  if (!is_unexplained || event || problem.is_within_grace_period(source.cluster().now.known()))
    return;
  for (const Link& link : links) {
    if (!link.is_optional && removal_of(source.cluster(), link.target))
      return blame_missing_target(source, link, problem);
  }
}

}  // namespace recount::incident
