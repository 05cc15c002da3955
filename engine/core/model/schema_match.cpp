#include "engine/core/model/schema_match.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>

#include <recount/detail/bytes.hpp>

#include "engine/core/model/schema.hpp"

// NOLINTBEGIN(misc-no-recursion): validate_schema bounds the depth
namespace recount::core {
namespace {

using detail::SchemaNode;

bool was_named(const SchemaNode& node, const std::string& name) {
  return std::ranges::find(node.earlier_names, name) != node.earlier_names.end();
}

bool is_same_shape(SchemaTree current, SchemaTree stored) {
  if (current.front().form != stored.front().form || current.front().size != stored.front().size)
    return false;
  const std::vector<SchemaTree> new_nodes = subtrees(current);
  const std::vector<SchemaTree> old_nodes = subtrees(stored);
  const auto name = [](const SchemaTree& tree) -> const std::string& { return tree.front().name; };
  for (std::size_t index = 0; index < std::min(old_nodes.size(), new_nodes.size()); ++index) {
    const bool has_moved =
        !has_same_name(new_nodes[index].front(), old_nodes[index].front()) &&
        std::ranges::find(new_nodes, name(old_nodes[index]), name) != new_nodes.end();
    if (has_moved || !is_same_shape(new_nodes[index], old_nodes[index])) return false;
  }
  return current.front().form != SchemaNode::Form::record || new_nodes.size() == old_nodes.size();
}

void collect_renames(SchemaTree current, SchemaTree stored, std::vector<Rename>& renames) {
  if (!has_same_name(current.front(), stored.front()))
    renames.push_back({stored.front().name, current.front().name});
  const std::vector<SchemaTree> new_nodes = subtrees(current);
  const std::vector<SchemaTree> old_nodes = subtrees(stored);
  for (std::size_t index = 0; index < std::min(old_nodes.size(), new_nodes.size()); ++index)
    collect_renames(new_nodes[index], old_nodes[index], renames);
}

SchemaNode merge_node(const SchemaNode& current, SchemaNode merged) {
  if (!current.name.empty() && !was_named(merged, current.name)) merged.name = current.name;
  for (const std::string& name : current.earlier_names) {
    if (name != merged.name && !was_named(merged, name)) merged.earlier_names.push_back(name);
  }
  return merged;
}

void merge_tree(SchemaTree current, SchemaTree stored, detail::Schema& merged) {
  merged.push_back(merge_node(current.front(), stored.front()));
  const std::vector<SchemaTree> new_nodes = subtrees(current);
  const std::vector<SchemaTree> old_nodes = subtrees(stored);
  for (std::size_t index = 0; index < std::max(old_nodes.size(), new_nodes.size()); ++index) {
    // A label that only one of the schemas has is merged with itself.
    merge_tree(index < new_nodes.size() ? new_nodes[index] : old_nodes[index],
               index < old_nodes.size() ? old_nodes[index] : new_nodes[index], merged);
  }
}

}  // namespace

bool has_same_name(const SchemaNode& left, const SchemaNode& right) {
  return left.name == right.name || left.name.empty() || right.name.empty() ||
         was_named(left, right.name) || was_named(right, left.name) ||
         std::ranges::any_of(left.earlier_names,
                             [&](const std::string& name) { return was_named(right, name); });
}

bool has_same_shape(const detail::Schema& current, const detail::Schema& stored) {
  return !stored.empty() && !current.empty() && is_same_shape(current, stored);
}

std::vector<Rename> undeclared_renames(const detail::Schema& current,
                                       const detail::Schema& stored) {
  std::vector<Rename> renames;
  collect_renames(current, stored, renames);
  return renames;
}

std::string declaration_of(const std::vector<Rename>& renames) {
  std::vector<std::string> entries;
  entries.reserve(renames.size());
  for (const auto& [was, is] : renames)
    entries.push_back(fmt::format("recount::RenamedField{{{:?}, {:?}}}", was, is));
  return fmt::format("static constexpr std::array renamed_fields{{{}}};", fmt::join(entries, ", "));
}

bool can_read(const detail::Schema& current, const detail::Schema& stored) {
  return has_same_shape(current, stored) && undeclared_renames(current, stored).empty();
}

detail::Schema merge_names(const detail::Schema& current, const detail::Schema& stored) {
  detail::Schema merged;
  merge_tree(current, stored, merged);
  return merged;
}

EarlierNames earlier_names_of(const detail::Schema& schema) {
  EarlierNames names;
  for (std::uint32_t position = 0; position < schema.size(); ++position) {
    for (const std::string& name : schema[position].earlier_names)
      names.emplace_back(position, name);
  }
  return names;
}

void set_earlier_names(detail::Schema& schema, const EarlierNames& names) {
  for (const auto& [position, name] : names) {
    if (position >= schema.size()) journal::ByteReader::fail("an earlier name belongs to no field");
    schema[position].earlier_names.push_back(name);
  }
}

}  // namespace recount::core
// NOLINTEND(misc-no-recursion)

void recount::detail::add_earlier_name(Schema& schema, std::size_t first,
                                       const RenamedField& renamed) {
  for (SchemaNode& node : std::span(schema).subspan(first)) {
    if (node.name == renamed.is) node.earlier_names.emplace_back(renamed.was);
  }
}
