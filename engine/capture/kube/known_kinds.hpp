#pragma once

// Finds the kind of an object for which a capture gives only a resource name or a file name.

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/capture/syntax/json.hpp"

namespace recount::capture {

struct KnownKind {
  std::string group;
  std::string kind;
  std::string plural;
  bool is_namespaced = true;
};

// Whether every cluster serves the API group, so that it needs no custom resource definition.
[[nodiscard]] bool is_kubernetes_group(std::string_view group);

class KnownKinds {
 public:
  KnownKinds() = default;
  explicit KnownKinds(std::vector<KnownKind> kinds) : kinds_(std::move(kinds)) {}

  // Returns "ConfigMap" for "configmaps". Empty if the group has no such known resource.
  [[nodiscard]] std::string kind_of(std::string_view group, std::string_view plural) const;

  // The kind of an object that has none, as Go's clients write it, or null if the path of its file
  // does not show the kind. The path must follow a bundle's layout, or else the file must be named
  // after a kind that fits the object, as "namespace.json" and "pods.yaml" are.
  [[nodiscard]] const KnownKind* kind_in_file(const std::string& file, Json object) const;

 private:
  [[nodiscard]] const KnownKind* named(std::string word, Json object, bool may_be_openshift) const;

  std::vector<KnownKind> kinds_;
};

}  // namespace recount::capture
