#pragma once

// Reads a YAML file that a person wrote. Each value knows its line, so that an error can name it.

#include <cstddef>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/incident/specs/kind_catalog.hpp"

struct yaml_document_s;  // NOLINT(readability-identifier-naming): libyaml names it

namespace recount::incident {

// A value in a document. An accessor throws UsageError, with the file and the line, if the value
// has another type than the accessor reads.
class YamlNode {
 public:
  YamlNode(const SpecFile& file, yaml_document_s& document, int index, std::string key)
      : file_(&file), document_(&document), index_(index), key_(std::move(key)) {}

  // The key that the value, or the list that it is in, belongs to.
  [[nodiscard]] const std::string& key() const { return key_; }
  // Such as "kinds.yaml:12".
  [[nodiscard]] std::string place() const;
  [[noreturn]] void fail(std::string_view cause) const;

  [[nodiscard]] bool is_mapping() const;
  [[nodiscard]] bool is_null() const;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool boolean() const;
  // The items of a list. Any other value counts as a list of one, and null as an empty list.
  [[nodiscard]] std::vector<YamlNode> items() const;
  // The keys and values of a mapping. A repeated key is an error.
  [[nodiscard]] std::vector<std::pair<YamlNode, YamlNode>> members() const;
  [[nodiscard]] std::optional<YamlNode> find(std::string_view key) const;
  // Like `find`, but the key must be there.
  [[nodiscard]] YamlNode at(std::string_view key) const;
  // Fails unless the value is a mapping that has no other keys than these.
  void allow_keys(std::initializer_list<std::string_view> keys) const;

 private:
  const SpecFile* file_;
  yaml_document_s* document_;
  int index_;
  std::string key_;
};

// Visits the root of each document that is not empty. A node is valid only during its visit. Throws
// UsageError if the YAML is malformed.
void for_each_yaml_document(const SpecFile& file,
                            const std::function<void(const YamlNode&)>& visit);

}  // namespace recount::incident
