// `recount timeline` lists transitions in order, and can follow a growing journal.

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/format.h>

#include <recount/error.hpp>

#include "engine/cli/commands/options.hpp"
#include "engine/cli/commands/source.hpp"
#include "engine/cli/render/citations.hpp"
#include "engine/cli/render/hide_messages.hpp"
#include "engine/cli/render/json_writer.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/cli/render/timeline_view.hpp"
#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/query/background.hpp"
#include "engine/kinds/built_in.hpp"

namespace recount::cli {
namespace {

using incident::SpecChange;
using incident::TimelineEntry;

// Receives the timeline in order. A change of spec comes before the entry of its record.
struct TimelineSink {
  std::function<void(SpecChange)> on_spec_change;
  // `writer` made the change of spec that the record shows, and is empty if there is none.
  std::function<void(const TimelineEntry& entry, const std::string& writer)> on_entry;
  std::function<void()> flush = [] {};
};

JsonValue json_of_position(Sequence sequence, Stamp stamp) {
  return {{"sequence", number(sequence)},
          {"time", json_of(stamp.known())},
          {"estimated", stamp.timing == Timing::estimated}};
}

void print_transitions(JsonStream& stream, const TimelineEntry& entry, const std::string& writer) {
  JsonWriter json;
  std::optional<Stamp> last_stamp;
  JsonValue time;
  for (const incident::Change& change : entry.changes) {
    if (std::exchange(last_stamp, change.stamp) != change.stamp)
      time = json_of(change.stamp.known());
    json.out.clear();
    json.begin_object();
    json.key("sequence").integer(static_cast<std::int64_t>(number(entry.sequence)));
    json.key("time").value(time);
    json.key("estimated").value(change.stamp.timing == Timing::estimated);
    json.identity(change.name, change.uid);
    json.key("view").text(name_of(change.view));
    json.key("field").text(change.field);
    json.key("from").value(json_of(change.from));
    json.key("to").value(json_of(change.to));
    json.key("cause").begin_object();
    json.key("type").text(name_of(change.cause));
    json.key("name").text(change.cause_name);
    json.end_object();
    if (!writer.empty() && change.name == entry.name && change.view == core::View::derived &&
        change.cause == incident::Change::Cause::event)
      json.key("by").text(writer);
    if (!entry.actor.empty()) json.key("by").text(entry.actor);
    if (!entry.trace.empty()) json.key("trace").text(entry.trace);
    json.end_object();
    stream.element_text(json.out);
  }
}

void print_clue(JsonStream& stream, const incident::Clue& clue) {
  JsonWriter json;
  json.begin_object();
  json.key("time").time(clue.time);
  json.identity(clue.name, clue.uid);
  json.key("what").text(clue.what);
  if (clue.user) json.key("by").text(*clue.user);
  json.key("evidence").value(json_of(std::vector{clue.evidence}));
  json.end_object();
  stream.element_text(json.out);
}

JsonValue json_of_spec_change(const SpecChange& change) {
  JsonValue json = json_of_position(change.sequence, change.stamp);
  add_identity(json, change.name, change.uid);
  json["change"] = name_of(change.type);
  json["by"] = change.author.empty() ? JsonValue() : JsonValue(change.author);
  json["fields"] = JsonValue::array();
  for (const incident::FieldChange& field : change.fields) json["fields"].push_back(json_of(field));
  json["evidence"] = json_of(change.evidence);
  return json;
}

// Keeps only the fields that --field selects. Returns whether anything is left to show.
bool select_fields(SpecChange& change, const std::vector<std::string>& wanted) {
  if (wanted.empty()) return true;
  // Such a write may have changed any field of the spec.
  if (change.type == SpecChange::Type::written) {
    return std::ranges::any_of(
        wanted, [](const std::string& name) { return incident::section_of(name) == "spec"; });
  }
  std::erase_if(change.fields, [&](const incident::FieldChange& field) {
    return std::ranges::none_of(wanted, [&](const std::string& name) {
      return field.path == name || field.path.starts_with(name + '.') ||
             field.path.starts_with(name + '[');
    });
  });
  return !change.fields.empty();
}

void print_record(JsonStream& json, const TimelineEntry& entry) {
  JsonValue record = json_of_position(entry.sequence, entry.stamp);
  if (entry.name) add_identity(record, *entry.name, entry.uid);
  record["type"] = name_of(entry.type);
  if (entry.type == RecordType::event) record["event"] = entry.event;
  record["fields"] = JsonValue::object();
  for (const auto& [name, text] : entry.fields) record["fields"][name] = text;
  if (!entry.file.empty())
    record["evidence"] = json_of(std::vector{incident::Citation{entry.file, entry.line}});
  if (!entry.user.empty()) record["by"] = entry.user;
  if (!entry.actor.empty()) record["by"] = entry.actor;
  if (!entry.trace.empty()) record["trace"] = entry.trace;
  json.element(record);
}

// Holds the open journal and the question for one run of the command. With --follow, the journal is
// reopened whenever its writer has acknowledged new records.
class TimelineCommand {
 public:
  explicit TimelineCommand(const Request& request)
      : request_(&request),
        rules_(rules_for(request)),
        selection_(selection_for(request)),
        source_(request),
        journal_(source_.open()),
        question_{.until = moment_for(request, *journal_, request.until),
                  .include_all_records = request.events,
                  .fields = request.fields},
        names_(incident::resource_names(*journal_, selection_)) {
    question_.since = since_for(request, *journal_, question_.until);
    if (!request.since && journal_->base() != Sequence::none)
      request.warn("records up to @" + std::to_string(number(journal_->base())) +
                   " have been pruned");
    selection_.check_unambiguous(names_);
    // An unknown resource is an error, with two exceptions. With --follow, the resource may be
    // created later. And a resource that was deleted long ago may appear only in Kubernetes Events.
    if (!request.follow && names_.empty() && clues().empty())
      selection_.check_known(incident::all_resource_names(*journal_), *journal_);
    first_changes_ = incident::in_background(rules_, [this] { return read_spec_changes(); });
  }

  void print_as_json() {
    JsonStream json(request_->console);
    // With --follow, the walk replaces the journal, so the clues must wait for its end.
    const auto find_clues = [this] { return clues(); };
    auto found_clues = request_->follow ? std::async(std::launch::deferred, find_clues)
                                        : incident::in_background(rules_, find_clues);
    // Delay the first output until there is an entry. If these rules cannot read the journal, the
    // error is then not preceded by half a JSON object.
    bool begun = false;
    const auto begin = [&] {
      if (!std::exchange(begun, true)) json.begin_list("transitions");
    };
    std::vector<SpecChange> spec_changes;
    walk({.on_spec_change = [&](SpecChange change) { spec_changes.push_back(std::move(change)); },
          .on_entry =
              [&](const TimelineEntry& entry, const std::string& writer) {
                begin();
                print_transitions(json, entry, writer);
              }});
    begin();
    json.end_list();
    json.begin_list("specChanges");
    for (const SpecChange& change : spec_changes) json.element(json_of_spec_change(change));
    json.end_list();
    json.begin_list("clues");
    for (const incident::Clue& clue : found_clues.get()) print_clue(json, clue);
    json.end_list();
    if (request_->events) {
      json.begin_list("records");
      question_.until.is_record = true;  // fire no timers past the end: they have no records
      core::HistoryReader second_pass(*journal_, rules_);
      walk_hiding(second_pass, std::bind_front(print_record, std::ref(json)));
      json.end_list();
    }
    json.member("warnings", request_->warnings);
    json.end();
  }

  void print_as_table() {
    std::set<std::string> namespaces;
    for (const Name& name : names_) namespaces.insert(name.space);
    const std::vector<incident::Clue> found_clues = clues();
    for (const incident::Clue& clue : found_clues) {
      if (clue.user) namespaces.insert(clue.name.space);
    }
    TimelineView view(request_->console, names_.size() != 1 || !selection_.has_name(),
                      namespaces.size() > 1, request_->events);
    view.print_clues(found_clues);
    bool has_changes = false;
    walk({.on_spec_change =
              [&](const SpecChange& change) {
                view.add(change);
                has_changes = true;
              },
          .on_entry =
              [&](const TimelineEntry& entry, const std::string& writer) {
                view.add(entry, writer);
                has_changes |= !entry.changes.empty();
              },
          .flush = [&] { view.flush(); }});
    if (!has_changes && !request_->fields.empty())
      request_->warn(
          "no field with that name changed; leave out --field to see which fields changed");
    view.finish();
  }

 private:
  [[nodiscard]] std::vector<incident::Clue> clues() const {
    if (!request_->fields.empty()) return {};
    return incident::find_clues(*journal_, selection_,
                                question_.since ? question_.since->time : std::nullopt,
                                request_->until ? question_.until.time : Time::max());
  }

  // Walks the timeline, and hides what release 1.0 stored in clear. Returns the warnings.
  std::vector<std::string> walk_hiding(core::HistoryReader& reader,
                                       const std::function<void(const TimelineEntry&)>& visit) {
    if (!has_values_of_format_1(*journal_))
      return incident::walk_timeline(reader, selection_, question_, visit);
    const capture::AdapterRegistry adapters = kinds::built_in_adapters();
    std::vector<std::string_view> hashes;
    for (const capture::ComparedPart& part : adapters.compared_parts()) hashes.push_back(part.role);
    return incident::walk_timeline(reader, selection_, question_, [&](TimelineEntry entry) {
      hide_numbers(entry, hashes);
      if (!request_->keep_values) hide_messages(entry);
      visit(entry);
    });
  }

  // Returns the changes of spec that no earlier call has returned.
  std::vector<SpecChange> read_spec_changes() {
    if (!finder_) {
      finder_.emplace(selection_, std::max(journal_->base(), incident::last_record_before(
                                                                 *journal_, question_.since)));
    }
    return finder_->read(*journal_, question_.until.through);
  }

  // Walks the records that the reader has not seen yet, with their changes. Returns the warnings.
  std::vector<std::string> walk_new_records(core::HistoryReader& reader,
                                            std::vector<SpecChange> changes,
                                            const TimelineSink& sink) {
    auto next = changes.begin();
    // Returns the writers of the changes in the record `last`.
    const auto send_changes_through = [&](Sequence last) {
      std::set<std::string> writers;
      for (; next != changes.end() && next->sequence <= last; ++next) {
        if (next->sequence == last && !next->author.empty()) writers.insert(next->author);
        if (select_fields(*next, request_->fields)) sink.on_spec_change(std::move(*next));
      }
      return fmt::format("{}", fmt::join(writers, " and "));
    };
    std::vector<std::string> warnings = walk_hiding(reader, [&](const TimelineEntry& entry) {
      sink.on_entry(entry, send_changes_through(entry.sequence));
    });
    send_changes_through(Sequence::last);
    return warnings;
  }

  void walk(const TimelineSink& sink) {
    constexpr std::chrono::milliseconds poll_interval(100);
    // Leave one thread for the search for clues, which may still be running.
    core::HistoryReader reader(*journal_, incident::with_one_thread_less(rules_));
    for (const std::string& warning : walk_new_records(reader, first_changes_.get(), sink)) {
      request_->warn(warning);
    }
    while (request_->follow) {
      sink.flush();
      if (!request_->console.out.flush() || !request_->console.wait(poll_interval)) return;
      if (!source_.may_have_records_after(journal_->head())) continue;
      journal_ = source_.open();
      reader.switch_to(*journal_);
      question_.until = incident::end_of_journal(*journal_);
      walk_new_records(reader, read_spec_changes(), sink);
    }
  }

  const Request* request_;
  Rules rules_;
  incident::Selection selection_;
  GrowingSource source_;
  std::unique_ptr<journal::Journal> journal_;
  incident::TimelineQuestion question_;
  std::set<Name> names_;
  std::optional<incident::SpecChangeFinder> finder_;
  // They are found while the clues are. This member comes last, because its work uses the others.
  std::future<std::vector<SpecChange>> first_changes_;
};

}  // namespace

Exit run_timeline(const Request& request) {
  if (request.follow && !is_single_journal(request))
    throw UsageError(
        "--follow needs a single journal as its source, and cannot be combined with --payload or "
        "--level");
  TimelineCommand command(request);
  if (request.is_json()) {
    command.print_as_json();
  } else {
    command.print_as_table();
  }
  return Exit::answered;
}

}  // namespace recount::cli
