#include "engine/cli/render/diff_view.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "engine/capture/redaction/credentials.hpp"
#include "engine/cli/render/citations.hpp"
#include "engine/cli/render/table.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/incident/diff/line_diff.hpp"

namespace recount::cli {
namespace {

using incident::DiffLine;
using incident::ObjectDiff;

std::string format_authorship(const auto& change) {
  std::string text;
  if (change.stamp.known())
    text = (change.stamp.timing == Timing::estimated ? " at ~" : " at ") +
           format_second(change.stamp.time);
  if (!change.author.empty()) text += " by " + change.author;
  for (const incident::Citation& citation : change.evidence)
    text += fmt::format(" ({}:{})", citation.file, citation.line);
  return text;
}

// The text of a JSON string, which is empty for an absent field. Returns nothing for other values.
std::optional<std::string> text_of_field(const std::optional<std::string>& json) {
  if (!json) return "";
  if (!json->starts_with('"')) return std::nullopt;
  return JsonValue::parse(*json).get<std::string>();
}

// Whether the text has several lines, or would be shortened if it were printed as a value.
bool needs_own_lines(const std::string& text) {
  return abbreviate(text) != text && text.find_first_not_of(" \t") != std::string::npos;
}

void print_diff_line(const Console& console, const DiffLine& line) {
  std::string_view text = line.text;
  if (text.ends_with('\n')) text.remove_suffix(1);
  const bool is_kept = line.type == DiffLine::Type::kept;
  const bool is_added = line.type == DiffLine::Type::added;
  const Style changed_style = is_added ? Style::good : Style::bad;
  const Style style = is_kept ? Style::plain : changed_style;
  const char* const changed_mark = is_added ? "+ " : "- ";
  console.out << "      " << apply_style(console, is_kept ? "  " : changed_mark, style);
  // Tabs are printed as they are, because they indent many configuration files.
  for (std::size_t tab = text.find('\t'); tab != std::string_view::npos; tab = text.find('\t')) {
    console.out << apply_style(console, text.substr(0, tab), style) << '\t';
    text.remove_prefix(tab + 1);
  }
  console.out << apply_style(console, text, style) << '\n';
}

// Prints the changed lines, with the unchanged lines next to them.
void print_changed_lines(const Console& console, const std::string& before,
                         const std::string& after) {
  constexpr std::size_t context = 2;
  const std::vector<DiffLine> lines = incident::diff_lines(before, after);
  const auto is_near_change = [&](std::size_t index) {
    const auto near = lines | std::views::take(index + context + 1) |
                      std::views::drop(index - std::min(index, context));
    return std::ranges::any_of(
        near, [](const DiffLine& line) { return line.type != DiffLine::Type::kept; });
  };
  std::size_t line_number = 1;
  bool has_skipped = false;
  for (std::size_t index = 0; index < lines.size(); ++index) {
    if (is_near_change(index)) {
      if (std::exchange(has_skipped, false)) {
        console.out << "      "
                    << apply_style(console, fmt::format("@@ line {}", line_number), Style::dim)
                    << '\n';
      }
      print_diff_line(console, lines[index]);
    } else {
      has_skipped = true;
    }
    if (lines[index].type != DiffLine::Type::removed) ++line_number;
  }
  if (!before.empty() && !after.empty() && before.ends_with('\n') != after.ends_with('\n')) {
    console.out << "      The newline at the end was "
                << (after.ends_with('\n') ? "added" : "removed") << ".\n";
  }
}

void print_field(const Console& console, const ObjectDiff::Field& field) {
  const incident::FieldChange& change = field.change;
  const std::optional<std::string> before = text_of_field(change.from);
  const std::optional<std::string> after = text_of_field(change.to);
  if (!before || !after || before == after || field.role == incident::FieldRole::bookkeeping ||
      !(needs_own_lines(*before) || needs_own_lines(*after))) {
    console.out << "    " << escape_for_terminal(to_text(change)) << '\n';
    return;
  }
  console.out << "    " << escape_for_terminal(change.path) << ':' << (change.from ? "" : " added")
              << (change.to ? "" : " removed") << '\n';
  print_changed_lines(console, *before, *after);
}

// Prints either the object's edits, or its other changes. Prints nothing if it has none of those.
void print_part(const Console& console, ObjectDiff difference, bool of_edits) {
  const auto is_elsewhere = [&](const auto& change) { return change.is_edit != of_edits; };
  std::erase_if(difference.fields, is_elsewhere);
  std::erase_if(difference.requests, is_elsewhere);
  const bool has_event = difference.is_arrival_or_removal() && !is_elsewhere(difference);
  if (!has_event && difference.fields.empty() && difference.requests.empty()) return;

  console.out << apply_style(console, to_string(difference.name), Style::heading);
  const std::string place = format_authorship(difference);
  if (has_event && difference.type == ObjectDiff::Type::missing) {
    console.out << " is gone: it is missing from the dump"
                << escape_for_terminal(difference.stamp.known() ? " of" + place.substr(3) : place);
  } else if (has_event) {
    console.out << " was " << name_of(difference.type) << escape_for_terminal(place);
  }
  console.out << '\n';
  std::ranges::stable_sort(difference.fields, {},
                           [](const ObjectDiff::Field& field) { return field.stamp.time; });
  for (std::string last; const ObjectDiff::Field& field : difference.fields) {
    if (const std::string text = "changed" + format_authorship(field);
        std::exchange(last, text) != text)
      console.out << "  " << apply_style(console, text, Style::dim) << '\n';
    print_field(console, field);
  }
  constexpr std::size_t max_requests = 10;
  const std::size_t earlier =
      difference.requests.size() - std::min(difference.requests.size(), max_requests);
  if (earlier > 0)
    console.out << "  " << format_count(earlier, "earlier request") << "; -o json lists them all\n";
  for (const ObjectDiff::Request& request : difference.requests | std::views::drop(earlier))
    console.out << "  " << escape_for_terminal(request.what + format_authorship(request)) << '\n';
}

bool has_other_change(const ObjectDiff& difference) {
  return (difference.is_arrival_or_removal() && !difference.is_edit) ||
         !std::ranges::all_of(difference.fields, &ObjectDiff::Field::is_edit) ||
         !std::ranges::all_of(difference.requests, &ObjectDiff::Request::is_edit);
}

// Whether --keep-values would show more of an edit. It never shows a Secret's data.
bool has_hidden_edit(const ObjectDiff& difference) {
  if (difference.name.group.empty() && difference.name.kind == "Secret") return false;
  return std::ranges::any_of(difference.fields, [](const ObjectDiff::Field& field) {
    return field.is_edit && field.role == incident::FieldRole::spec &&
           field.change.to.value_or("").find(capture::hidden_marker) != std::string::npos;
  });
}

void print_hint(const Console& console, const std::string& hint) {
  console.out << apply_style(console, hint, Style::dim) << '\n';
}

}  // namespace

void print_differences(const Console& console, const incident::DiffAnswer& answer) {
  const std::vector<ObjectDiff>& differences = answer.differences;
  for (const ObjectDiff& difference : differences) print_part(console, difference, true);
  if (std::ranges::any_of(differences, has_hidden_edit))
    print_hint(console, "To see the hidden values, read the original captures with --keep-values.");
  if (const std::set<Name>& names = answer.changed_back; !names.empty()) {
    print_hint(
        console,
        fmt::format(
            "{}{} had a field that was edited and changed back; `recount timeline` shows it.",
            to_string(*names.begin()),
            names.size() > 1 ? " and " + format_number(names.size() - 1) + " more" : ""));
  }
  if (std::ranges::any_of(differences, has_other_change)) {
    console.out
        << (differences.front().has_edit() || !answer.changed_back.empty()
                ? "\nOther changes, such as status and what controllers did:\n"
                : "The source shows no edit by a person or a deploy tool. Other changes:\n");
  }
  for (const ObjectDiff& difference : differences) print_part(console, difference, false);
  if (answer.left_out > 0) {
    console.out << (differences.empty() ? "No spec is different. " : "\n") << "--spec leaves out "
                << format_count(answer.left_out, "object")
                << " with only changes of status or by controllers.\n";
  } else if (differences.empty()) {
    console.out << "Nothing is different.\n";
  }
}

}  // namespace recount::cli
