#include "engine/core/model/schema.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include <recount/detail/bytes.hpp>
#include <recount/error.hpp>
#include <recount/fields.hpp>
#include <recount/time.hpp>

// NOLINTBEGIN(misc-no-recursion): validate_schema bounds the depth
namespace recount::core {
namespace {

using detail::SchemaNode;
using journal::ByteReader;
using Form = SchemaNode::Form;
using Tree = SchemaTree;

void validate_subtree(Tree tree) {
  const std::vector<Tree> children = subtrees(tree);
  const Form form = tree.front().form;
  const bool holds_one = form == Form::optional || form == Form::list || form == Form::array;
  const bool holds_any = form == Form::record || form == Form::natural || form == Form::integer;
  if (!holds_any && children.size() != (holds_one ? 1 : 0) + (form == Form::pair ? 2U : 0U)) {
    ByteReader::fail("a schema node has the wrong number of children");
  }
  for (const Tree subtree : children) {
    const int depth = subtree.front().depth;
    if (depth != tree.front().depth + 1 || depth > SchemaNode::max_depth) {
      ByteReader::fail("a schema is wrongly nested");
    }
    validate_subtree(subtree);
  }
}

std::string format_value(ByteReader& reader, Tree tree);

std::vector<Field> read_fields(ByteReader& reader, Tree record) {
  std::vector<Field> fields;
  for (int position = 1; const Tree field : subtrees(record)) {
    const std::string& name = field.front().name;
    std::string text = format_value(reader, field);
    if (!text.empty())
      fields.emplace_back(name.empty() ? std::to_string(position) : name, std::move(text));
    ++position;
  }
  return fields;
}

std::string format_items(ByteReader& reader, std::uint64_t count, Tree item) {
  if (count > reader.rest().size()) ByteReader::fail("a size runs past the end");
  std::string items;
  for (; count > 0; --count) items += (items.empty() ? "[" : ", ") + format_value(reader, item);
  return items.empty() ? "" : items + ']';
}

// Returns the label of an enum's value, or the number if there is no such label.
std::string format_integer(std::integral auto number, Tree labels) {
  const auto position = static_cast<std::size_t>(number);
  return position < labels.size() ? labels[position].name : std::to_string(number);
}

std::string format_time_or_duration(std::int64_t count, const SchemaNode& node) {
  constexpr std::int64_t second = 1'000'000'000;
  std::int64_t nanoseconds = 0;
  if (__builtin_mul_overflow(count, node.size, &nanoseconds)) return std::to_string(count);
  if (node.form == Form::time) return format_time(Time(Duration(nanoseconds)));
  return nanoseconds % second == 0 ? fmt::format("{}s", nanoseconds / second)
                                   : fmt::format("{}ns", nanoseconds);
}

std::string format_value(ByteReader& reader, Tree tree) {
  const SchemaNode& node = tree.front();
  const Tree children = tree.subspan(1);
  switch (node.form) {
    case Form::boolean: return reader.varint_up_to(1) != 0 ? "true" : "false";
    case Form::natural: return format_integer(reader.varint(), children);
    case Form::integer: return format_integer(reader.signed_varint(), children);
    case Form::text: return std::string(reader.bytes());
    case Form::time:
    case Form::duration: return format_time_or_duration(reader.signed_varint(), node);
    case Form::optional: return reader.varint_up_to(1) == 0 ? format_value(reader, children) : "";
    case Form::list: return format_items(reader, reader.varint(), children);
    case Form::array: return format_items(reader, static_cast<std::uint64_t>(node.size), children);
    case Form::pair: {
      const std::string key = format_value(reader, subtrees(tree).front());
      return key + '=' + format_value(reader, subtrees(tree).back());
    }
    case Form::record: return '{' + join(read_fields(reader, tree)) + '}';
    default: ByteReader::fail("the schema does not describe a field");
  }
}

}  // namespace

std::vector<Tree> subtrees(Tree tree) {
  std::vector<Tree> found;
  for (Tree rest = tree.subspan(1); !rest.empty(); rest = rest.subspan(found.back().size())) {
    const auto is_sibling = [&](const SchemaNode& node) {
      return node.depth <= rest.front().depth;
    };
    found.emplace_back(rest.begin(), std::ranges::find_if(rest.subspan(1), is_sibling));
  }
  return found;
}

void validate_schema(const detail::Schema& schema) {
  if (!schema.empty()) validate_subtree(schema);
}

std::string describe_fields(const detail::Schema& schema) {
  std::string text;
  for (const SchemaNode& node : schema) {
    if (node.depth != 1) continue;
    text += fmt::format("{}{}{}{}", text.empty() ? "" : ", ", node.name,
                        node.name.empty() ? "" : ": ", name_of(node.form));
  }
  return text.empty() ? "none" : text;
}

std::vector<Field> decode_fields(std::string_view bytes, const detail::Schema& schema) try {
  if (schema.empty()) ByteReader::fail("there is no schema");
  ByteReader reader(bytes);
  std::vector<Field> fields = read_fields(reader, schema);
  reader.expect_end();
  return fields;
} catch (const DamageError&) {
  return {{"bytes", std::to_string(bytes.size())}};
}

std::string join(const std::vector<Field>& fields) {
  std::string text;
  for (const Field& field : fields)
    text += (text.empty() ? "" : " ") + field.name + '=' + field.text;
  return text;
}

}  // namespace recount::core
// NOLINTEND(misc-no-recursion)
