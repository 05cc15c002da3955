#include "engine/cli/render/timeline_view.hpp"

#include <utility>

#include <fmt/core.h>

#include "engine/cli/render/text.hpp"
#include "engine/incident/timeline/attribution_text.hpp"

namespace recount::cli {
namespace {

using core::Aspect;
using incident::Change;
using incident::TimelineEntry;

// Hides messages and notes, which are too long for a table. Also hides a count that first appears
// as zero, because every new resource starts that way. A failing reconciler shows only in a note.
bool is_shown(const Change& change) {
  if (change.aspect == Aspect::note) {
    return to_text(change.to == core::Value() ? change.from : change.to)
        .starts_with(core::reconciler_note_prefix);
  }
  if (change.aspect == Aspect::count)
    return change.from != core::Value() || change.to != core::Value(0);
  return change.aspect != Aspect::condition_message && change.aspect != Aspect::health_message;
}

Style style_of(const Change& change) {
  if (change.view == core::View::reported) return Style::dim;
  if (change.aspect != Aspect::health) return Style::plain;
  const auto health = from_name<Health>(to_text(change.to));
  return health ? cli::style_of(*health) : Style::plain;
}

std::string format_cause(const Change& change, const TimelineEntry& entry, const std::string& by) {
  if (change.cause == Change::Cause::timer) return "timer " + change.cause_name;
  if (change.cause == Change::Cause::event)
    return change.view == core::View::reported ? "" : change.cause_name + by;
  const std::string origin = entry.name ? entry.name->kind + '/' + entry.name->name : "";
  if (entry.type == RecordType::tombstone)
    return "a forgotten resource, through " + change.cause_name;
  if (origin.empty()) return "a timer, through " + change.cause_name;
  return origin == change.cause_name ? origin : origin + ", through " + change.cause_name;
}

std::string format_values(const incident::FieldChange& field) {
  constexpr std::size_t width = 60;
  if (field.hidden != incident::HiddenChange::none)
    return fmt::format("its hidden value {}", name_of(field.hidden));
  return fmt::format("{} -> {}", abbreviate(field.from.value_or("(none)"), width),
                     abbreviate(field.to.value_or("(none)"), width));
}

std::string format_record_details(const TimelineEntry& entry) {
  std::string details = core::join(entry.fields);
  if (const std::string by = incident::attribution_text(entry.actor, entry.trace); !by.empty())
    return details.empty() ? by : by + ": " + details;
  if (entry.file.empty()) return details;
  return fmt::format("{}:{}{}{}{}", entry.file, entry.line,
                     entry.user.empty() ? "" : " by " + entry.user, details.empty() ? "" : ": ",
                     details);
}

}  // namespace

TimelineView::TimelineView(const Console& console, bool with_resource, bool with_namespace,
                           bool with_records)
    : console_(&console),
      with_resource_(with_resource || with_records),
      with_namespace_(with_namespace),
      with_records_(with_records),
      table_(console, {"RECORD", "TIME (UTC)", "RESOURCE", "VIEW", "FIELD", "CHANGE",
                       with_records ? "CAUSE OR CONTENT" : "CAUSE"}) {}

void TimelineView::print_clues(const std::vector<incident::Clue>& clues) {
  constexpr std::size_t width = 160;
  for (const bool is_request : {false, true}) {
    Table table(*console_,
                {"TIME (UTC)", "RESOURCE",
                 is_request ? "REQUEST IN THE AUDIT LOG" : "AS ITS OWN TIMES AND EVENTS TELL"});
    bool has_rows = false;
    for (const incident::Clue& clue : clues) {
      if (clue.user.has_value() != is_request) continue;
      has_rows = true;
      table.add({format_second(clue.time), with_resource_ ? resource_label(clue.name) : "",
                 abbreviate(clue.what, is_request ? 2 * width : width)});
    }
    table.flush();
    if (has_rows) console_->out << '\n';
    has_requests_ = has_rows && is_request;
  }
}

void TimelineView::add(const incident::SpecChange& change) {
  std::string writer = "by " + (change.author.empty() ? "an unknown writer" : change.author);
  const auto add_spec_row = [&](const std::string& field, const std::string& text) {
    add_row(change.sequence, change.stamp, &change.name,
            {Cell{writer.empty() ? "" : "spec", Style::heading},
             field,
             text,
             {writer, Style::heading}});
    writer.clear();
    last_spec_change_ = change.sequence;
  };
  // A creation and a removal always have transitions, whose cause names the writer.
  if (change.type == incident::SpecChange::Type::written)
    add_spec_row("", "written to; the earlier version is unknown");
  for (const incident::FieldChange& field : change.fields)
    add_spec_row(field.path, format_values(field));
}

void TimelineView::add(const TimelineEntry& entry, const std::string& writer) {
  constexpr std::size_t note_width = 100;
  std::string by = incident::attribution_text(entry.actor, entry.trace);
  if (!writer.empty() && last_spec_change_ != entry.sequence) by = "by " + writer;
  if (!by.empty()) by.insert(0, ", ");
  if (with_records_) {
    add_row(entry.sequence, entry.stamp, entry.name ? &*entry.name : nullptr,
            {Cell{"record", Style::heading},
             {entry.event, Style::heading},
             "",
             format_record_details(entry)});
  }
  for (const Change* last = nullptr; const Change& change : entry.changes) {
    if (!is_shown(change)) continue;
    const bool repeats = last != nullptr && last->name == change.name &&
                         last->view == change.view && last->cause_name == change.cause_name;
    last = &change;
    const Style view_style = change.view == core::View::reported ? Style::dim : Style::plain;
    const auto text_of = [&](const core::Value& value) {
      return change.aspect == Aspect::note ? abbreviate(to_text(value), note_width)
                                           : to_text(value);
    };
    add_row(entry.sequence, change.stamp, &change.name,
            {Cell{repeats ? "" : std::string(name_of(change.view)), view_style},
             {change.field, view_style},
             {change.from == core::Value() ? text_of(change.to)
                                           : text_of(change.from) + " -> " + text_of(change.to),
              style_of(change)},
             repeats ? "" : format_cause(change, entry, by)});
  }
}

void TimelineView::add_row(Sequence sequence, Stamp stamp, const Name* resource, Details details) {
  bool is_same_position = last_position_ && last_position_->first == sequence;
  if (!last_position_ || last_position_->second != stamp) {
    const std::string time = format_row_time(stamp);
    is_same_position &= std::exchange(last_time_, time) == time;
  }
  last_position_ = {sequence, stamp};
  bool is_same_resource = is_same_position;
  if (resource != nullptr ? last_resource_ != *resource : last_resource_.has_value()) {
    last_resource_ = resource != nullptr ? std::optional(*resource) : std::nullopt;
    const std::string label = resource != nullptr ? resource_label(*resource) : "";
    is_same_resource &= std::exchange(last_label_, label) == label;
  }
  std::vector<Cell> row;
  row.reserve(3 + details.size());
  row.emplace_back(is_same_position ? "" : fmt::format("@{}", number(sequence)));
  row.emplace_back(is_same_position ? "" : last_time_);
  row.emplace_back(is_same_resource || !with_resource_ ? "" : last_label_);
  std::ranges::move(details, std::back_inserter(row));
  table_.add(row);
}

// Formats the time of day. If the date has changed, this first adds a row that shows the new date.
std::string TimelineView::format_row_time(Stamp stamp) {
  if (stamp.timing == Timing::unknown) return "unknown";
  const std::string text = format_time(stamp.time);
  if (const std::string date = text.substr(0, 10); std::exchange(date_, date) != date) {
    table_.add({"", {date, Style::heading}});
  }
  const auto millisecond = std::chrono::floor<std::chrono::milliseconds>(
      stamp.time - std::chrono::floor<std::chrono::seconds>(stamp.time));
  has_estimates_ = has_estimates_ || stamp.timing == Timing::estimated;
  return fmt::format("{}.{:03}{}", text.substr(11, 8), millisecond.count(),
                     stamp.timing == Timing::estimated ? "~" : "");
}

std::string TimelineView::resource_label(const Name& name) const {
  return with_namespace_ ? to_string(name) : name.kind + '/' + name.name;
}

void TimelineView::finish() {
  flush();
  if (!last_position_ && !has_requests_) console_->out << "Nothing changed.\n";
  if (!has_estimates_) return;
  console_->out << '\n'
                << apply_style(*console_,
                               "~ The time is estimated: it was probably somewhat later.",
                               Style::dim)
                << '\n';
}

}  // namespace recount::cli
