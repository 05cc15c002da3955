#include <algorithm>

#include <fmt/format.h>

#include "engine/cli/commands/source.hpp"
#include "engine/cli/render/diagram.hpp"
#include "engine/cli/render/json_output.hpp"
#include "engine/cli/render/table.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/kinds/release/adapter/payload_folder.hpp"
#include "engine/kinds/release/machine/pass.hpp"

namespace recount::cli {
namespace {

using release::Lane;
using release::Manifest;
using release::Mode;

// An object that cannot be written until openshift-apiserver is up.
struct Unlabelled {
  std::size_t position = 0;
  std::size_t waiting = 0;
};

class Planner {
 public:
  explicit Planner(const Request& request)
      : console_(&request.console),
        mode_(request.mode == "install" ? Mode::initializing : Mode::updating) {
    const Rules rules = rules_for(request);
    is_serial_ = rules.has_chosen(release::serial.name);
    const release::PayloadFolder folder = release::read_payload_folder(request.folder);
    capture::JsonParser parser;
    const capture::Json json = parser.parse(folder.json);
    version_ = json["version"].scalar();
    payload_ = release::payload_in(json);
    left_out_ = folder.left_out;
    if (rules.has_chosen(release::namespace_gate.name)) find_unlabelled();
  }

  void print_warnings() const {
    for (const Unlabelled& one : unlabelled_) warn(*console_, warning_of(one));
  }

  void print_text() const {
    std::size_t lanes = 0;
    for (const release::Stage& stage : plan()) lanes += stage.size();
    console_->out
        << printable(fmt::format("{} {}: {} in {} and {}.",
                                 mode_ == Mode::updating ? "An upgrade to" : "An install of",
                                 version_.empty() ? "this release" : version_,
                                 counted(manifests().size(), "manifest"),
                                 counted(plan().size(), "stage"), counted(lanes, "lane")))
        << "\nThe lanes of a stage run side by side, once the stage before has finished.\n";
    if (left_out_ > 0)
      console_->out << "Left out, as meant for other sorts of cluster: " << grouped(left_out_)
                    << ".\n";
    console_->out << '\n';
    Table table(*console_, {"STAGE", "LEVEL", "LANE", "MANIFESTS", "WAITS FOR"});
    for (std::size_t number = 0; const release::Stage& stage : plan()) {
      std::string label = std::to_string(++number);
      for (const Lane& lane : stage) {
        table.add({std::exchange(label, ""), place_of(lane).level, place_of(lane).component,
                   span_of(lane), fmt::format("{}", fmt::join(gates_of(lane), ", "))});
      }
    }
    table.flush();
  }

  void print_as_json() const {
    JsonValue stages = JsonValue::array();
    for (const release::Stage& stage : plan()) {
      JsonValue lanes = JsonValue::array();
      for (const Lane& lane : stage) {
        JsonValue members = JsonValue::array();
        for (std::size_t position = lane.first; position < lane.end; ++position)
          members.push_back(json_of_manifest(position));
        lanes.push_back({{"level", place_of(lane).level},
                         {"component", place_of(lane).component},
                         {"manifests", std::move(members)}});
      }
      stages.push_back({{"lanes", std::move(lanes)}});
    }
    JsonValue unlabelled = JsonValue::array();
    JsonValue warnings = JsonValue::array();
    for (const Unlabelled& one : unlabelled_) {
      unlabelled.push_back(json_of_manifest(one.position));
      unlabelled.back()["waiting"] = one.waiting;
      warnings.push_back(warning_of(one));
    }
    print_json(*console_, {{"version", version_},
                           {"mode", mode_ == Mode::updating ? "upgrade" : "install"},
                           {"manifests", manifests().size()},
                           {"leftOut", left_out_},
                           {"stages", std::move(stages)},
                           {"unlabelled", std::move(unlabelled)},
                           {"warnings", std::move(warnings)}});
  }

  // Each stage ends in a point, which spares an edge from every lane to every lane.
  void print_dot() const {
    std::ostream& out = console_->out;
    out << "digraph plan {\n  rankdir=LR;\n  node [shape=box];\n  stage0 [shape=point];\n";
    for (std::size_t number = 0; const release::Stage& stage : plan()) {
      out << fmt::format("  stage{} [shape=point];\n", ++number);
      for (const Lane& lane : stage) {
        std::vector<std::string> lines{place_of(lane).level + ' ' + place_of(lane).component,
                                       span_of(lane)};
        for (const std::string& gate : gates_of(lane)) lines.push_back("waits for " + gate);
        const bool is_held = std::ranges::any_of(unlabelled_, [&](const Unlabelled& one) {
          return one.position >= lane.first && one.position < lane.end;
        });
        out << fmt::format("  lane{0} [label={1}{2}];\n  stage{3} -> lane{0} -> stage{4};\n",
                           lane.first + 1, dot_label(lines), is_held ? ", color=red" : "",
                           number - 1, number);
      }
    }
    out << "}\n";
  }

 private:
  [[nodiscard]] const std::vector<Manifest>& manifests() const { return payload_.manifests(); }
  [[nodiscard]] const release::Plan& plan() const { return payload_.plan(mode_, is_serial_); }

  void find_unlabelled() {
    const std::set<std::string> early = release::bootstrap_namespaces(payload_);
    for (std::size_t position = 0; position < manifests().size(); ++position) {
      const std::string& space = manifests()[position].object.space;
      if (space.empty() || early.contains(space)) continue;
      unlabelled_.push_back(
          {position, release::count_blocked_behind(payload_, mode_, is_serial_, position)});
    }
  }

  [[nodiscard]] std::string warning_of(const Unlabelled& one) const {
    const Manifest& manifest = manifests()[one.position];
    return fmt::format(
        "{}: {} is forbidden until openshift-apiserver is up, since its namespace lacks the label "
        "openshift.io/run-level; {} would wait behind it",
        manifest.file, to_string(release::task_at(payload_, one.position)),
        counted(one.waiting, "manifest"));
  }

  [[nodiscard]] release::Place place_of(const Lane& lane) const {
    const std::string& file = manifests()[lane.first].file;
    if (is_serial_) return {.component = "all"};
    return release::place_of(file).value_or(release::Place{.component = file});
  }

  static std::string span_of(const Lane& lane) {
    return lane.end == lane.first + 1 ? std::to_string(lane.end)
                                      : fmt::format("{} to {}", lane.first + 1, lane.end);
  }

  [[nodiscard]] std::vector<std::string> gates_of(const Lane& lane) const {
    std::vector<std::string> gates;
    for (std::size_t position = lane.first; position < lane.end; ++position) {
      if (manifests()[position].is_gate()) gates.push_back(manifests()[position].object.name);
    }
    return gates;
  }

  [[nodiscard]] JsonValue json_of_manifest(std::size_t position) const {
    const Manifest& manifest = manifests()[position];
    return {{"index", position + 1},
            {"file", manifest.file},
            {"group", manifest.object.group},
            {"kind", manifest.object.kind},
            {"namespace", manifest.object.space},
            {"name", manifest.object.name},
            {"gate", manifest.is_gate()}};
  }

  const Console* console_;
  Mode mode_;
  bool is_serial_ = false;
  std::string version_;
  release::Payload payload_;
  std::size_t left_out_ = 0;
  std::vector<Unlabelled> unlabelled_;
};

}  // namespace

Exit run_plan(const Request& request) {
  const Planner planner(request);
  planner.print_warnings();
  if (request.output == Output::json) {
    planner.print_as_json();
  } else if (request.output == Output::dot) {
    planner.print_dot();
  } else {
    planner.print_text();
  }
  return Exit::answered;
}

}  // namespace recount::cli
