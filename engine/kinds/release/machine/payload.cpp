#include <recount/kinds/payload.hpp>

#include <algorithm>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>

namespace recount::release {
namespace {

constexpr std::string_view file_prefix = "0000_";

bool is_digit(char character) { return character >= '0' && character <= '9'; }
char to_lower(char character) {
  return character >= 'A' && character <= 'Z' ? static_cast<char>(character - 'A' + 'a')
                                              : character;
}

bool is_component(std::string_view text) {
  const auto is_allowed = [](char character) {
    return character == '-' || is_digit(character) ||
           (to_lower(character) >= 'a' && to_lower(character) <= 'z');
  };
  return !text.empty() && std::ranges::all_of(text, is_allowed) && !text.starts_with('-') &&
         !text.ends_with('-') && text.find("--") == std::string_view::npos;
}

// Groups the manifests into stages and lanes. A new stage starts before and after each Job and, if
// `waits_for_levels` is set, at each change of level. A new lane starts at each change of level or
// component.
Plan build_plan(const std::vector<Manifest>& manifests, bool waits_for_levels) {
  Plan plan;
  std::optional<Place> previous;
  for (std::size_t position = 0; position < manifests.size(); ++position) {
    const std::optional<Place> place = place_of(manifests[position].file);
    const bool same_level = place && previous && place->level == previous->level;
    if (position == 0 || manifests[position].is_job() || manifests[position - 1].is_job() ||
        (waits_for_levels && !same_level)) {
      plan.emplace_back();
    }
    if (plan.back().empty() || !same_level || place != previous)
      plan.back().push_back({.first = position});
    plan.back().back().end = position + 1;
    previous = place;
  }
  return plan;
}

}  // namespace

Manifest gate(std::string file, std::string_view operator_name) {
  return {.file = std::move(file),
          .object = make_name("config.openshift.io/ClusterOperator", "", operator_name),
          .versions = {{"operator", std::string(version_of_release)}}};
}

std::optional<Place> place_of(std::string_view file) {
  if (!file.starts_with(file_prefix)) return std::nullopt;
  file.remove_prefix(file_prefix.size());
  const std::string_view level = file.substr(0, file.find('_'));
  const std::size_t end = file.find('_', level.size() + 1);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view component = file.substr(0, end).substr(level.size() + 1);
  if (level.empty() || !std::ranges::all_of(level, is_digit) || !is_component(component))
    return std::nullopt;
  return Place{.level = std::string(level), .component = std::string(component)};
}

Payload::Payload(std::vector<Manifest> manifests) {
  Contents contents{.by_level = build_plan(manifests, true),
                    .at_once = build_plan(manifests, false)};
  if (!manifests.empty()) {
    contents.serial = {Stage{Lane{.end = manifests.size()}}};
    contents.hash = journal::hash(encode(manifests));
  }
  contents.manifests = std::move(manifests);
  contents_ = std::make_shared<const Contents>(std::move(contents));
}

const Plan& Payload::plan(Mode mode, bool is_serial) const {
  if (is_serial) return contents().serial;
  return mode == Mode::updating ? contents().by_level : contents().at_once;
}

const Payload::Contents& Payload::contents() const {
  static const Contents empty;
  return contents_ != nullptr ? *contents_ : empty;
}

bool Task::is_of(const Name& object) const {
  return name == object.name && space == object.space &&
         std::ranges::equal(kind, object.kind, {}, to_lower, to_lower);
}

Task task_at(const Payload& payload, std::size_t position) {
  const Name& object = payload.manifests().at(position).object;
  Task task{.kind = object.kind,
            .space = object.space,
            .name = object.name,
            .index = position + 1,
            .total = payload.manifests().size()};
  std::ranges::transform(task.kind, task.kind.begin(), to_lower);
  return task;
}

std::string to_string(const Task& task) {
  const std::string position = fmt::format("{} of {}", task.index, task.total);
  if (task.name.empty()) return task.index == 0 ? "an unnamed manifest" : "manifest " + position;
  return fmt::format("{} \"{}{}{}\"{}", task.kind, task.space, task.space.empty() ? "" : "/",
                     task.name, task.index == 0 ? "" : " (" + position + ')');
}

}  // namespace recount::release
