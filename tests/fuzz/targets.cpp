// The decoders get their bytes without the checksum that guards them in a journal, because a fuzzer
// could never make a checksum match.

#include "tests/fuzz/targets.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <sstream>

#include <archive.h>
#include <archive_entry.h>

#include "engine/capture/import.hpp"
#include "engine/core/model/annotations.hpp"
#include "engine/core/model/schema.hpp"
#include "engine/core/replay/replay.hpp"
#include "engine/core/replay/replay_verifier.hpp"
#include "engine/core/storage/catalog_reader.hpp"
#include "engine/core/storage/index.hpp"
#include "engine/core/storage/snapshot.hpp"
#include "engine/core/storage/snapshot_filter.hpp"
#include "engine/incident/audit/audit.hpp"
#include "engine/incident/diff/differences.hpp"
#include "engine/incident/query/status.hpp"
#include "engine/incident/timeline/clues.hpp"
#include "engine/incident/why/why.hpp"
#include "engine/kinds/built_in.hpp"
#include "tests/fuzz/patch_target.hpp"
#include "tests/support/scratch.hpp"

namespace recount::test {
namespace {

using journal::ByteReader;
using journal::Journal;
using Inputs = std::vector<std::string>;

const capture::AdapterRegistry& adapters() {
  static const capture::AdapterRegistry all = kinds::built_in_adapters();
  return all;
}

std::unique_ptr<Journal> imported(std::string_view capture) {
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fdopen(memfd_create("capture", 0), "w"), fclose);
  const std::string path = "/proc/self/fd/" + std::to_string(fileno(file.get()));
  write_file(path, capture);
  auto journal = std::make_unique<Journal>(journal::make_temp_store(), "the journal");
  capture::import({.sources = {path}, .year = std::chrono::year(2026)}, adapters(),
                  adapters().rules(), *journal);
  return journal;
}

void read_capture(std::string_view input) {
  static const auto detailers = kinds::detailers();
  const auto journal = imported(input);
  const incident::Selection all("", {}, kinds::built_in_kinds());
  std::ignore = incident::status_at(*journal, adapters().rules(), all,
                                    incident::end_of_journal(*journal), detailers);
  static const auto diagnosers = kinds::diagnosers();
  static const auto auditors = kinds::auditors();
  const incident::Moment end = incident::end_of_journal(*journal);
  std::ignore = incident::why_at(*journal, adapters().rules(), all, end, diagnosers);
  std::ignore = incident::audit(*journal, adapters().rules(), all, {.is_complete = true}, auditors);
  std::ignore = incident::differences_between(*journal, all, {Sequence{number(end.through) / 2}},
                                              end, Sequence::none);
  std::ignore = incident::find_clues(*journal, all, {}, Time::max());
}

// The captures that the scenario scripts write. The scripts also write a few files that are
// not captures, or are captures only under their own names, and those are left out.
Inputs scenario_files(bool (*is_wanted)(std::string_view name, std::string_view text)) {
  std::map<std::string, std::string> files;
  for (const auto& script : std::filesystem::directory_iterator("tests/scenarios")) {
    std::istringstream lines(read_file(script));
    for (std::string line, name; std::getline(lines, line);) {
      if (line.starts_with("file ")) name = script.path().string() + line;
      if (line.starts_with("| ") && !name.empty()) files[name] += line.substr(2) + '\n';
    }
  }
  Inputs wanted;
  for (const auto& [name, text] : files) {
    const bool describes_kinds =
        name.ends_with(".yaml") && text.find("metadata") == std::string::npos;
    const bool is_capture = !name.ends_with(".txt") && !name.ends_with("other.log") &&
                            name.find("kindless_files") == std::string::npos && !describes_kinds;
    if (is_capture && is_wanted(name, text)) wanted.push_back(text);
  }
  return wanted;
}

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

Inputs audit_logs() {
  Inputs logs = scenario_files(
      [](auto, auto text) { return has(text, "auditID") || has(text, "protoPayload"); });
  for (const char* example : {"invalid-edit", "rke2-rollout", "stalled-install/capture"})
    logs.push_back(
        read_file(std::string("docs/examples/") + example + "/audit.jsonl").substr(0, 16'000));
  return logs;
}
Inputs watches() {
  Inputs streams = scenario_files([](auto, auto text) { return has(text, "ADDED"); });
  streams.push_back(read_file("docs/examples/rollout/watch-replicasets.jsonl.gz"));
  return streams;
}
Inputs dumps() {
  return scenario_files([](auto name, auto text) {
    return !has(name, ".log") && !has(text, "auditID") && !has(text, "ADDED");
  });
}
Inputs logs() {
  return scenario_files(
      [](auto name, auto text) { return has(name, ".log") && !has(text, "auditID"); });
}

std::string packed(int format, const std::string& path, const std::string& content) {
  std::string bytes(content.size() + 4096, '\0');
  std::size_t size = 0;
  const std::unique_ptr<archive, int (*)(archive*)> writer(archive_write_new(), archive_write_free);
  const std::unique_ptr<archive_entry, void (*)(archive_entry*)> entry(archive_entry_new(),
                                                                       archive_entry_free);
  archive_write_set_format(writer.get(), format);
  archive_write_open_memory(writer.get(), bytes.data(), bytes.size(), &size);
  archive_entry_set_pathname(entry.get(), path.c_str());
  archive_entry_set_filetype(entry.get(), AE_IFREG);
  archive_entry_set_size(entry.get(), std::ssize(content));
  archive_write_header(writer.get(), entry.get());
  archive_write_data(writer.get(), content.data(), content.size());
  archive_write_close(writer.get());
  return bytes.substr(0, size);
}

Inputs archives() {
  Inputs all;
  for (const std::string& dump : dumps()) {
    const char* path =
        all.size() % 4 == 0 ? "config/version.json" : "a/namespaces/b/core/pods.yaml";
    all.push_back(packed(ARCHIVE_FORMAT_TAR_USTAR, path, dump));
    all.push_back(packed(ARCHIVE_FORMAT_ZIP, "inner.tar", all.back()));
  }
  return all;
}

// A journal for each seed capture that gives at least one record.
const std::vector<std::unique_ptr<Journal>>& journals() {
  static const auto all = [] {
    std::vector<std::unique_ptr<Journal>> made;
    for (const Inputs& captures : {audit_logs(), watches(), dumps(), logs()}) {
      for (const std::string& capture : captures) {
        if (auto journal = imported(capture); journal->head() != Sequence::none)
          made.push_back(std::move(journal));
      }
    }
    return made;
  }();
  return all;
}

// The input is a catalog, followed by one frame.
void read_frame(std::string_view input) {
  ByteReader reader(input);
  journal::Commit commit;
  for (std::size_t entries = reader.size(); entries > 0; --entries)
    commit.catalog.emplace_back(reader.bytes());
  commit.records = reader.size();
  commit.events = reader.bytes();
  commit.transitions = reader.rest();
  Journal journal(journal::make_temp_store(), "the journal");
  journal.append(commit);
  const core::Catalog catalog = core::read_catalog(journal, Rules());
  core::for_each_record(journal, [&](const core::Record& record) {
    std::ignore = core::Annotations::decode(record.annotations);
    if (record.type == RecordType::event)
      std::ignore = core::decode_fields(
          record.payload, catalog.at(record.catalog_id, core::Catalog::Category::event).schema);
  });
  std::ignore = core::verify_replay(journal, Rules());
  std::ignore =
      incident::status_at(journal, Rules(), {"", {}, {}}, incident::end_of_journal(journal), {});
}

Inputs frames() {
  Inputs all;
  for (const auto& journal : journals()) {
    std::string& input = all.emplace_back();
    journal::put_varint(input, journal->catalog().size());
    for (const std::string& entry : journal->catalog()) journal::put_bytes(input, entry);
    journal->read(Sequence::none, [&](const journal::Frame& frame) {
      journal::put_varint(input, frame.records);
      journal::put_bytes(input, frame.events);
      input += frame.transitions;
      return false;
    });
  }
  return all;
}

void read_snapshot(std::string_view input) {
  const std::string filtered = core::filter_snapshot(
      input, {.keeps_resource = [](Incarnation resource) { return number(resource) % 2 == 0; },
              .keeps_key = [](const core::IdempotencyRecord& /*key*/) { return true; }});
  std::ignore = core::read_snapshot(filtered, Rules());
  for (const Rules& rules : {Rules(), adapters().rules()}) {
    const core::StateStore state_store = core::read_snapshot(input, rules);
    for (const core::Resource* resource : state_store.sorted_by_incarnation())
      std::ignore = state_store.status_of(*resource);
    std::ignore = core::digest(state_store);
  }
}

Inputs snapshots() {
  Inputs all;
  for (const auto& journal : journals()) {
    core::Replay replay(*journal, adapters().rules());
    replay.seek();
    all.push_back(core::save_snapshot(replay.state_store()));
  }
  return all;
}

// The input is a machine's number, an event's number, and that event's fields. The event is sent to
// a new resource.
void read_event(std::string_view input) {
  static const Rules rules = adapters().rules();
  ByteReader reader(input);
  const Definition& machine = *rules.machines()[reader.varint_up_to(rules.machines().size() - 1)];
  const std::size_t position = reader.varint_up_to(machine.events.size() - 1);
  const detail::EventType& event = machine.events[position];
  if (event.is_child) return;
  std::ignore = core::decode_fields(reader.rest(), event.schema(event.tag.version));
  const Journal journal(journal::make_temp_store(), "the journal");
  core::Catalog catalog = core::read_catalog(journal, rules);
  core::Fold fold(rules, catalog);
  const std::string creation = encode(
      core::Creation{.name = make_name(machine.name, "", "it"),
                     .origin = Origin::found,
                     .first = {{catalog.event(machine, position), std::string(reader.rest())}}});
  std::ignore = fold.try_apply({.sequence = Sequence{1},
                                .stamp = {Time(std::chrono::years(56)), Timing::measured},
                                .type = RecordType::create,
                                .catalog_id = catalog.machine(machine),
                                .payload = creation});
}

Inputs events() {
  const Rules rules = adapters().rules();
  Inputs all;
  for (const auto& journal : journals()) {
    const core::Catalog catalog = core::read_catalog(*journal, rules);
    core::for_each_record(*journal, [&](const core::Record& record) {
      std::optional<core::FirstEvent> event;
      if (record.type == RecordType::event)
        event = {record.catalog_id, std::string(record.payload)};
      if (record.type == RecordType::create) event = decode<core::Creation>(record.payload).first;
      if (!event) return;
      const core::Catalog::Entry& entry =
          catalog.at(event->catalog_id, core::Catalog::Category::event);
      const auto machine =
          std::ranges::find(rules.machines(), entry.definition) - rules.machines().begin();
      all.push_back(encode(std::pair(static_cast<std::size_t>(machine), entry.event)) +
                    event->payload);
    });
  }
  return all;
}

}  // namespace

std::span<const FuzzTarget> fuzz_targets() {
  static constexpr auto all = std::to_array<FuzzTarget>({{"frame", read_frame, frames},
                                                         {"snapshot", read_snapshot, snapshots},
                                                         {"event", read_event, events},
                                                         {"audit", read_capture, audit_logs},
                                                         {"watch", read_capture, watches},
                                                         {"dump", read_capture, dumps},
                                                         {"log", read_capture, logs},
                                                         {"archive", read_capture, archives},
                                                         {"patch", read_patch, patches}});
  return all;
}

}  // namespace recount::test
