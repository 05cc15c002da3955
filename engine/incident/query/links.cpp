#include "engine/incident/query/links.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include <fmt/core.h>

#include "engine/capture/kube/object.hpp"
#include "engine/incident/specs/kind_spec.hpp"

namespace recount::incident {
namespace {

// As much of a target's name as a field and its relation give.
struct PartialName {
  std::optional<std::string> group;
  std::string kind;
  std::string space;
  std::string name;
  bool is_optional = false;

  PartialName(const ReferenceRule& rule, const FieldScope& scope)
      : group(rule.group ? std::optional(rule.group->fill(scope)) : std::nullopt),
        kind(rule.kind.fill(scope)),
        space(rule.space.fill(scope)) {}

  // Reads the members that Kubernetes' many types of reference have in common.
  void read_reference(capture::Json reference) {
    if (const capture::Json given =
            capture::first_present({reference["apiGroup"], reference["group"]})) {
      group = given.scalar();
    } else if (reference["apiVersion"]) {
      group = capture::group_of(reference["apiVersion"].text());
    }
    for (const char* part : {"kind", "namespace", "name"}) {
      if (!reference[part].scalar().empty()) set(part, reference[part].scalar());
    }
    is_optional = reference["optional"].is_true();
  }

  // Text that does not fit the format is only a name, or nothing if it had to give the kind.
  void read_text(const ReferenceRule& rule, const std::string& text) {
    std::vector<std::string> values;
    for (const auto value : text | std::views::split(rule.separator))
      values.emplace_back(value.begin(), value.end());
    const bool needs_parts = std::ranges::count(rule.parts, "kind") > 0 && !is_hidden_text(text);
    name = needs_parts ? "" : text;
    if (values.size() != rule.parts.size()) return;
    for (std::size_t index = 0; index < values.size(); ++index)
      set(rule.parts[index], std::move(values[index]));
  }

  void set(std::string_view part, std::string value) {
    (part == "group"       ? group.emplace()
     : part == "kind"      ? kind
     : part == "namespace" ? space
                           : name) = std::move(value);
  }

  [[nodiscard]] bool is_hidden() const {
    return is_hidden_text(group.value_or("") + kind + space + name);
  }
};

// Follows the relations of one resource.
class LinkFinder {
 public:
  explicit LinkFinder(const ResourceView& source)
      : cluster_(&source.cluster()), source_(&source.name()) {
    const KindSpec* spec = cluster_->kinds().find(source.name());
    if (spec == nullptr || (spec->relations.empty() && !spec->pod_template)) return;
    const RawObject raw = source.raw_object();
    const FoundField object{.value = raw.object()};
    follow_all(*spec, object);
    const KindSpec* pod = cluster_->kinds().find("", "Pod");
    if (!spec->pod_template || pod == nullptr) return;
    for (const FoundField& pod_template : spec->pod_template->find_all({object, object}))
      follow_all(*pod, pod_template);
  }

  std::vector<Link> links;
  std::vector<std::string> unfollowed;

 private:
  void follow_all(const KindSpec& spec, const FoundField& object) {
    for (const Relation& relation : spec.relations) {
      for (FoundField& item : relation.for_each.find_all({object, object}))
        follow(relation, {object, std::move(item)});
    }
  }

  void follow(const Relation& relation, const FieldScope& scope) {
    const TestOutcome outcome = run_tests(relation.when, scope);
    if (outcome.result == TestOutcome::Result::hidden) note_hidden(outcome.path);
    if (outcome.result != TestOutcome::Result::holds) return;
    std::vector<Link> found = relation.target.fields.empty() ? selected_by(relation, scope)
                              : relation.through
                                  ? named_through(*relation.through, relation.target, scope)
                                  : named_by(relation.target, scope);
    for (Link& link : found) {
      if (link.target == *source_) continue;
      link.meaning = relation.meaning;
      link.is_optional |= relation.is_optional;
      links.push_back(std::move(link));
    }
  }

  std::vector<Link> named_by(const ReferenceRule& rule, const FieldScope& scope) {
    std::vector<Link> found;
    for (const FieldPattern& pattern : rule.fields) {
      for (const FoundField& field : pattern.find_all(scope)) {
        PartialName target(rule, scope);
        if (field.value.is_object()) {
          target.read_reference(field.value);
        } else {
          // The item of a `forEach` may be a reference whose name has an unusual key.
          if (scope.item.path != scope.object.path) target.read_reference(scope.item.value);
          target.read_text(rule, field.value.scalar());
        }
        if (field.value.is_array())
          unfollowed.push_back(field.path + " is a list, so its relation needs [*] after the path");
        if (target.name.empty() || !is_usable(target, field.path)) continue;
        Name name = resolve(target);
        found.push_back({.target = name,
                         .resource = cluster_->find(name),
                         .path = field.path,
                         .is_optional = target.is_optional});
      }
    }
    return found;
  }

  std::vector<Link> named_through(const ReferenceRule& through, const ReferenceRule& rule,
                                  const FieldScope& scope) {
    std::vector<Link> found;
    for (const Link& step : named_by(through, scope)) {
      if (!step.resource) continue;
      const RawObject raw = step.resource->raw_object();
      const FoundField object{.value = raw.object()};
      for (Link& link : named_by(rule, {object, object})) {
        link.path = step.path;
        found.push_back(std::move(link));
      }
    }
    return found;
  }

  std::vector<Link> selected_by(const Relation& relation, const FieldScope& scope) {
    LabelSelector selector;
    std::string path = "metadata.name";
    if (relation.selector) {
      FoundField field = relation.selector->find(scope);
      if (!field.value) return {};
      selector = read_label_selector(field.value);
      path = std::move(field.path);
      if (field.value.is_text()) unfollowed.push_back(path + " is text, and not a label selector");
    }
    for (const auto& [key, value] : relation.labels)
      selector.requirements.push_back({key, "In", {value.fill(scope)}});
    const auto has_hidden_value = [](const LabelSelector::Requirement& requirement) {
      return std::ranges::any_of(requirement.values, is_hidden_text);
    };
    if (std::ranges::any_of(selector.requirements, has_hidden_value)) {
      note_hidden(path);
      return {};
    }
    const PartialName target(relation.target, scope);
    if (!is_usable(target, path)) return {};
    const Name scope_name = resolve(target);
    std::vector<Link> found;
    for (const ResourceView& resource :
         cluster_->select(scope_name.group + '/' + scope_name.kind, scope_name.space, selector))
      found.push_back({.target = resource.name(), .resource = resource, .path = path});
    return found;
  }

  bool is_usable(const PartialName& target, const std::string& path) {
    if (target.is_hidden()) {
      note_hidden(path);
    } else if (target.kind.empty()) {
      unfollowed.push_back(path + " names no kind, and its relation gives none");
    }
    return !target.is_hidden() && !target.kind.empty();
  }

  void note_hidden(const std::string& path) {
    unfollowed.push_back(fmt::format(
        "the relation at {} was not followed, because a value is hidden; --keep-values keeps it",
        path));
  }

  // Completes a name. Without a spec that gives the kind's scope, the capture decides whether the
  // target is in a namespace.
  [[nodiscard]] Name resolve(const PartialName& target) const {
    Name name{.group = target.group ? *target.group : likely_group(target.kind),
              .kind = target.kind,
              .space = target.space.empty() ? source_->space : target.space,
              .name = target.name};
    const KindSpec* spec = cluster_->kinds().find(name);
    const bool is_namespaced = spec != nullptr && spec->is_namespaced
                                   ? *spec->is_namespaced
                                   : captured_space(name.group, name.kind) != "";
    if (!is_namespaced) name.space.clear();
    return name;
  }

  // The first namespace in which the capture has an object of this kind, if it has any.
  [[nodiscard]] std::optional<std::string> captured_space(const std::string& group,
                                                          const std::string& kind) const {
    const ObjectArchive& archive = cluster_->archive();
    for (const Name& scope : archive.scopes_of_kind(group, kind, 2)) {
      // A name that is empty stands for a whole list.
      if (!scope.space.empty() || !archive.names_in(scope).back().name.empty()) return scope.space;
    }
    return std::nullopt;
  }

  // The group of a kind that was named without one: the core group, the source's own group, or
  // else any group that has such a kind.
  [[nodiscard]] std::string likely_group(const std::string& kind) const {
    const KindCatalog& kinds = cluster_->kinds();
    for (const std::string& group : {std::string(), source_->group}) {
      if (kinds.find(group, kind) != nullptr || captured_space(group, kind)) return group;
    }
    if (const auto specs = kinds.in_any_group(kind); !specs.empty()) return specs.front()->group;
    for (const std::string& group : cluster_->archive().groups()) {
      if (captured_space(group, kind)) return group;
    }
    return source_->group;
  }

  const ClusterView* cluster_;
  const Name* source_;
};

}  // namespace

std::vector<Link> links_from(const ResourceView& source) { return LinkFinder(source).links; }

std::vector<std::string> unfollowed_links(const ResourceView& source) {
  return LinkFinder(source).unfollowed;
}

}  // namespace recount::incident
