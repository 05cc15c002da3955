#include "engine/cli/render/status_view.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <ranges>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "engine/capture/kube/object.hpp"
#include "engine/cli/render/folded_rows.hpp"
#include "engine/cli/render/table.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/incident/query/caveats.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {
namespace {

using incident::ResourceStatus;
using incident::StatusAnswer;
using Resources = std::vector<const ResourceStatus*>;

std::string format_moment(const StatusAnswer& answer) {
  const incident::Moment& moment = answer.moment;
  return fmt::format("{} (@{}{})", moment.time ? format_time(*moment.time) : "an unknown time",
                     number(moment.through),
                     answer.is_estimated ? ", whose time is estimated" : "");
}

std::string number_or(std::optional<std::int64_t> number, const char* otherwise) {
  return number ? std::to_string(*number) : otherwise;
}

std::string format_states(const Status& status) {
  return fmt::format("{}", fmt::join(status.states, ","));
}

Cell health_cell(const Status& status) {
  return {std::string(name_of(status.health)), style_of(status.health)};
}

bool is_node_status(const ResourceStatus& resource) {
  return resource.name.group.empty() && resource.name.kind == "Node";
}

// A Node's state in kubectl's words, such as "NotReady,SchedulingDisabled".
std::string format_node_state(const ResourceStatus& node) {
  const Condition* ready = node.reported ? node.reported->condition("Ready") : nullptr;
  const char* const reported =
      ready != nullptr && ready->status == Truth::yes ? "Ready" : "NotReady";
  return std::string(ready != nullptr ? reported : "Unknown") +
         (node.is_unschedulable ? ",SchedulingDisabled" : "");
}

// Converts a field name to a column heading: "fullyLabeledReplicas" becomes "FULLY-LABELED".
std::string heading_for(std::string_view name) {
  if (name.ends_with("Replicas")) name.remove_suffix(std::string_view("Replicas").size());
  std::string heading;
  for (const char character : name) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::isupper(byte) != 0 && !heading.empty()) heading += '-';
    heading += static_cast<char>(std::toupper(byte));
  }
  return heading;
}

// Collects the count names or condition types of the resources, from both the derived and the
// reported status, in order of first appearance.
template <class Entry>
std::vector<std::string> collect_keys(const Resources& resources, std::vector<Entry> Status::* list,
                                      std::string Entry::* key) {
  std::vector<std::string> keys;
  const auto add = [&](const Status& status) {
    for (const Entry& entry : status.*list) {
      if (std::ranges::find(keys, entry.*key) == keys.end()) keys.push_back(entry.*key);
    }
  };
  for (const ResourceStatus* resource : resources) {
    add(resource->derived);
    if (resource->reported) add(*resource->reported);
  }
  return keys;
}

// Prints the overview's tables, and collects the footnotes to print after the last table.
class Overview {
 public:
  Overview(const Console& console, bool with_namespace)
      : console_(&console), with_namespace_(with_namespace) {}

  void print_kind(const Resources& resources, const std::string& title) {
    const std::vector<std::string> counts = collect_keys(resources, &Status::counts, &Count::name);
    std::vector<std::string> headings{"NAMESPACE", title, "STATE", "HEALTH", "DESIRED"};
    std::ranges::transform(counts, std::back_inserter(headings), heading_for);
    headings.insert(headings.end(), {"CONDITIONS", "REASON"});
    Table table(*console_, headings);
    for (const ResourceStatus* resource : resources) {
      const Status& derived = resource->derived;
      std::string state = kinds::derives_status(resource->machine) ? format_states(derived) : "";
      if (is_node_status(*resource)) state = format_node_state(*resource);
      std::vector<Cell> row{with_namespace_ ? resource->name.space : "", resource->name.name, state,
                            health_cell(derived), number_or(derived.desired, "")};
      for (const std::string& count : counts) row.push_back(count_cell(*resource, count));
      row.insert(row.end(), {conditions_cell(*resource), derived.reason});
      table.add(row);
      add_notes(*resource);
    }
    console_->out << '\n';
    table.flush();
  }

  void add_notes(const ResourceStatus& resource) {
    for (const std::string& note : resource.derived.notes) notes_[note].push_back(&resource);
  }

  void print_notes() const {
    if (!has_reported_values_ && notes_.empty()) return;
    console_->out << '\n';
    if (has_reported_values_)
      print_footnote("In brackets: what was reported, where that differs or nothing is derived.");
    for (const auto& [note, resources] : notes_) {
      const Name& first = resources.front()->name;
      print_footnote(fmt::format(
          "{}/{}{}: {}.", first.kind, first.name,
          resources.size() > 1 ? fmt::format(" and {} more", format_number(resources.size() - 1))
                               : "",
          note));
    }
  }

 private:
  void print_footnote(const std::string& line) const {
    console_->out << apply_style(*console_, line, Style::dim) << '\n';
  }

  Cell count_cell(const ResourceStatus& resource, const std::string& name) {
    const std::optional<std::int64_t> derived = resource.derived.count(name);
    const std::optional<std::int64_t> reported =
        resource.reported ? resource.reported->count(name) : std::nullopt;
    if (!reported || reported == derived) return number_or(derived, "-");
    has_reported_values_ = true;
    if (!derived) return fmt::format("({})", *reported);
    return {fmt::format("{} ({})", *derived, *reported), Style::caution};
  }

  Cell conditions_cell(const ResourceStatus& resource) {
    const bool derives = kinds::derives_status(resource.machine);
    std::vector<std::string> parts;
    Style style = Style::plain;
    for (const std::string& type :
         collect_keys({&resource}, &Status::conditions, &Condition::type)) {
      const Condition* derived = resource.derived.condition(type);
      const Condition* reported = resource.reported ? resource.reported->condition(type) : nullptr;
      if (derived == nullptr) {
        // A Pod reports many conditions on its way to Ready. They are left to the detailed view.
        if (reported == nullptr || (derives && !resource.derived.desired)) continue;
        // Apart from Ready, a Node's conditions name faults, and matter only while they are True.
        if (is_node_status(resource) && type != "Ready" && reported->status != Truth::yes) continue;
        parts.push_back(fmt::format("({}={})", type, name_of(reported->status)));
        has_reported_values_ = true;
      } else if (reported == nullptr || reported->status == derived->status) {
        parts.push_back(fmt::format("{}={}", type, name_of(derived->status)));
      } else {
        parts.push_back(
            fmt::format("{}={} ({})", type, name_of(derived->status), name_of(reported->status)));
        has_reported_values_ = true;
        style = Style::caution;
      }
    }
    return {fmt::format("{}", fmt::join(parts, " ")), style};
  }

  const Console* console_;
  bool with_namespace_;
  bool has_reported_values_ = false;
  std::map<std::string, Resources> notes_;
};

void print_counts(const Console& console, const ResourceStatus& resource) {
  const std::vector<std::string> names = collect_keys({&resource}, &Status::counts, &Count::name);
  if (names.empty()) return;
  Table table(console, {"COUNT", "DERIVED", "REPORTED"});
  for (const std::string& name : names) {
    const std::optional<std::int64_t> derived = resource.derived.count(name);
    const std::optional<std::int64_t> reported =
        resource.reported ? resource.reported->count(name) : std::nullopt;
    const bool differs = derived && reported && derived != reported;
    table.add({name,
               number_or(derived, "-"),
               {number_or(reported, resource.reported ? "-" : ""),
                differs ? Style::caution : Style::plain}});
  }
  console.out << '\n';
  table.flush();
}

void print_conditions(const Console& console, const ResourceStatus& resource) {
  const std::vector<std::string> types =
      collect_keys({&resource}, &Status::conditions, &Condition::type);
  if (types.empty()) return;
  Table table(console, {"CONDITION", "VIEW", "STATUS", "REASON", "SINCE", "MESSAGE"});
  for (std::string label : types) {
    const Condition* derived = resource.derived.condition(label);
    const Condition* reported = resource.reported ? resource.reported->condition(label) : nullptr;
    for (const auto& [view, condition] :
         {std::pair("derived", derived), std::pair("reported", reported)}) {
      if (condition == nullptr) continue;
      const bool differs = derived != nullptr && derived->status != condition->status;
      const std::optional<Time> since = condition->last_transition;
      table.add({std::exchange(label, ""),
                 view,
                 {std::string(name_of(condition->status)), differs ? Style::caution : Style::plain},
                 condition->reason,
                 since ? format_second(*since) : "-",
                 condition->message});
    }
  }
  console.out << '\n';
  table.flush();
}

void print_descendants(const Console& console, const std::vector<ResourceStatus>& descendants) {
  if (descendants.empty()) return;
  Table table(console, {"OWNS", "STATE", "HEALTH", "READY", "REASON"});
  for (const ResourceStatus& descendant : descendants) {
    const Name& name = descendant.name;
    const Status& status = descendant.derived;
    const std::optional<std::int64_t> ready = status.count("readyReplicas");
    table.add({fmt::format("{:{}}{}/{}", "", 2 * (descendant.depth - 1), name.kind, name.name),
               format_states(status), health_cell(status),
               ready && status.desired ? fmt::format("{}/{}", *ready, *status.desired) : "",
               status.reason});
  }
  console.out << '\n';
  table.flush();
}

// Converts a field name to a label: "reportedHolders" becomes "Reported holders".
std::string label_for(std::string_view key) {
  std::string label = capture::lower_case(heading_for(key));
  std::ranges::replace(label, '-', ' ');
  return heading_for(key).front() + label.substr(1);
}

std::string format_fact(const incident::Detail::Fact& fact) {
  const auto* strings = std::get_if<incident::Detail::Strings>(&fact.value);
  if (strings == nullptr) return std::get<std::string>(fact.value);
  return strings->empty() ? "none" : fmt::format("{}", fmt::join(*strings, ", "));
}

void print_detail_tables(const Console& console, const incident::Detail& detail) {
  if (!detail.remarks.empty()) console.out << '\n';
  for (const std::string& remark : detail.remarks)
    console.out << escape_for_terminal(remark) << '\n';
  for (auto [key, columns, rows] : detail.tables) {
    if (rows.empty()) continue;
    std::ranges::transform(columns, columns.begin(), heading_for);
    Table table(console, columns);
    for (const incident::Detail::Strings& row : rows) table.add({row.begin(), row.end()});
    console.out << '\n';
    table.flush();
  }
}

}  // namespace

void print_overview(const Console& console, const StatusAnswer& answer, bool folds) {
  FoldedRows rows = folds ? fold_rows(answer.resources) : FoldedRows();
  std::set<std::string> namespaces;
  std::map<std::pair<std::string, std::string>, Resources> kinds;
  for (const ResourceStatus& resource : answer.resources) {
    namespaces.insert(resource.name.space);
    if (!folds) rows.shown.push_back(&resource);
  }
  for (const ResourceStatus* resource : rows.shown)
    kinds[{resource->name.kind, resource->name.group}].push_back(resource);
  const bool is_empty = answer.resources.empty();
  const bool is_one_namespace = namespaces.size() == 1 && !namespaces.begin()->empty();
  const char* none =
      answer.unread.empty() ? ", there are no such resources" : ", no such resources are known";
  console.out << escape_for_terminal(
                     fmt::format("At {}{}{}{}{}", format_moment(answer),
                                 is_one_namespace ? ", in namespace " + *namespaces.begin() : "",
                                 is_empty ? none : "", incident::unread_clause(answer.unread),
                                 is_empty ? '.' : ':'))
              << '\n';
  std::multimap<std::size_t, const Resources*> by_depth;
  std::multiset<std::string> titles;
  for (const auto& [kind, resources] : kinds) {
    by_depth.emplace(std::ranges::max(resources, {}, &ResourceStatus::depth)->depth, &resources);
    titles.insert(kind.first);
  }
  Overview overview(console, !is_one_namespace);
  for (const Resources* resources : by_depth | std::views::values) {
    const Name& name = resources->front()->name;
    std::string title = heading_for(name.kind);
    std::erase(title, '-');
    overview.print_kind(*resources, titles.count(name.kind) > 1 && !name.group.empty()
                                        ? title + '.' + name.group
                                        : title);
  }
  for (const ResourceStatus* resource : rows.folded) overview.add_notes(*resource);
  overview.print_notes();
  if (rows.summaries.empty()) return;
  console.out << "\nFolded " << format_count(rows.folded.size(), "row")
              << " with nothing to say. To see them, add --all or name a kind.\n";
  for (const std::string& summary : rows.summaries)
    console.out << "   " << escape_for_terminal(summary) << '\n';
}

void print_detail(const Console& console, const StatusAnswer& answer) {
  const ResourceStatus& resource = answer.resources.front();
  const Status& status = resource.derived;
  console.out << apply_style(console, to_string(resource.name), Style::heading) << " at "
              << format_moment(answer) << "\n\n";
  Table facts(console, {"", ""});
  facts.add(
      {"State", is_node_status(resource) ? format_node_state(resource) : format_states(status)});
  facts.add({"Health", health_cell(status)});
  if (!status.reason.empty()) facts.add({"Reason", status.reason});
  if (!status.message.empty()) facts.add({"Message", status.message});
  if (status.desired) facts.add({"Desired", std::to_string(*status.desired)});
  if (status.generation) {
    const std::optional<Generation> observed_generation =
        resource.reported ? resource.reported->generation : std::nullopt;
    facts.add({"Generation",
               fmt::format("{}{}", *status.generation,
                           observed_generation && observed_generation != status.generation
                               ? fmt::format(", but the report describes {}", *observed_generation)
                               : "")});
  }
  if (resource.detail) {
    for (const auto& fact : resource.detail->facts)
      facts.add({label_for(fact.key), format_fact(fact)});
  }
  for (const std::string& note : status.notes) facts.add({"Note", note});
  facts.flush();
  if (resource.detail) print_detail_tables(console, *resource.detail);
  print_counts(console, resource);
  print_conditions(console, resource);
  if (!resource.detail || (resource.detail->facts.empty() && resource.detail->tables.empty()))
    print_descendants(console, answer.descendants);
}

}  // namespace recount::cli
