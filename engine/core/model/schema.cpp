#include "engine/core/model/schema.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include <recount/detail/bytes.hpp>
#include <recount/error.hpp>
#include <recount/fields.hpp>
#include <recount/time.hpp>

// NOLINTBEGIN(misc-no-recursion): check_shape bounds the depth
namespace recount::core {
namespace {

using detail::SchemaNode;
using journal::ByteReader;
using Form = SchemaNode::Form;
// A part, with all that is below it.
using Tree = std::span<const SchemaNode>;

void check_branches(Tree tree) {
  const std::vector<Tree> below = subtrees(tree);
  const Form form = tree.front().form;
  const bool holds_one = form == Form::optional || form == Form::list || form == Form::array;
  if ((holds_one && below.size() != 1) || (form == Form::pair && below.size() != 2)) {
    ByteReader::fail("a schema lacks a part");
  }
  for (const Tree branch : below) {
    const int depth = branch.front().depth;
    if (depth != tree.front().depth + 1 || depth > SchemaNode::deepest) {
      ByteReader::fail("a schema is wrongly nested");
    }
    check_branches(branch);
  }
}

bool can_read_tree(Tree ours, Tree theirs) {
  if (ours.front().form != theirs.front().form || ours.front().size != theirs.front().size)
    return false;
  const std::vector<Tree> new_parts = subtrees(ours);
  const std::vector<Tree> old_parts = subtrees(theirs);
  const auto name = [](const Tree& tree) -> const std::string& { return tree.front().name; };
  for (std::size_t index = 0; index < std::min(old_parts.size(), new_parts.size()); ++index) {
    const std::string& was = name(old_parts[index]);
    const bool moved = !was.empty() && was != name(new_parts[index]) &&
                       std::ranges::find(new_parts, was, name) != new_parts.end();
    if (moved || !can_read_tree(new_parts[index], old_parts[index])) return false;
  }
  if (ours.front().form == Form::record) return new_parts.size() == old_parts.size();
  return new_parts.empty() || new_parts.size() >= old_parts.size();
}

std::string text_of(ByteReader& reader, Tree tree);

std::vector<Field> fields_of(ByteReader& reader, Tree record) {
  std::vector<Field> fields;
  for (int position = 1; const Tree field : subtrees(record)) {
    const std::string& name = field.front().name;
    std::string text = text_of(reader, field);
    if (!text.empty())
      fields.emplace_back(name.empty() ? std::to_string(position) : name, std::move(text));
    ++position;
  }
  return fields;
}

std::string items_of(ByteReader& reader, std::uint64_t count, Tree item) {
  if (count > reader.rest().size()) ByteReader::fail("a size runs past the end");
  std::string items;
  for (; count > 0; --count) items += (items.empty() ? "[" : ", ") + text_of(reader, item);
  return items.empty() ? "" : items + ']';
}

std::string labelled(std::integral auto number, Tree labels) {
  const auto position = static_cast<std::size_t>(number);
  return position < labels.size() ? labels[position].name : std::to_string(number);
}

std::string time_or_duration(std::int64_t count, const SchemaNode& part) {
  constexpr std::int64_t second = 1'000'000'000;
  std::int64_t nanoseconds = 0;
  if (__builtin_mul_overflow(count, part.size, &nanoseconds)) return std::to_string(count);
  if (part.form == Form::time) return format_time(Time(Duration(nanoseconds)));
  return nanoseconds % second == 0 ? fmt::format("{}s", nanoseconds / second)
                                   : fmt::format("{}ns", nanoseconds);
}

std::string text_of(ByteReader& reader, Tree tree) {
  const SchemaNode& part = tree.front();
  const Tree below = tree.subspan(1);
  switch (part.form) {
    case Form::boolean: return reader.varint_up_to(1) != 0 ? "true" : "false";
    case Form::natural: return labelled(reader.varint(), below);
    case Form::integer: return labelled(reader.signed_varint(), below);
    case Form::text: return std::string(reader.bytes());
    case Form::time:
    case Form::duration: return time_or_duration(reader.signed_varint(), part);
    case Form::optional: return reader.varint_up_to(1) == 0 ? text_of(reader, below) : "";
    case Form::list: return items_of(reader, reader.varint(), below);
    case Form::array: return items_of(reader, static_cast<std::uint64_t>(part.size), below);
    case Form::pair: {
      const std::string key = text_of(reader, subtrees(tree).front());
      return key + '=' + text_of(reader, subtrees(tree).back());
    }
    case Form::record: return '{' + join(fields_of(reader, tree)) + '}';
    default: ByteReader::fail("a part is opaque");
  }
}

}  // namespace

std::vector<Tree> subtrees(Tree tree) {
  std::vector<Tree> found;
  for (Tree rest = tree.subspan(1); !rest.empty(); rest = rest.subspan(found.back().size())) {
    const auto is_sibling = [&](const SchemaNode& part) {
      return part.depth <= rest.front().depth;
    };
    found.emplace_back(rest.begin(), std::ranges::find_if(rest.subspan(1), is_sibling));
  }
  return found;
}

void validate_schema(const detail::Schema& schema) {
  if (!schema.empty()) check_branches(schema);
}

bool can_read(const detail::Schema& ours, const detail::Schema& theirs) {
  return !theirs.empty() && can_read_tree(ours, theirs);
}

std::string describe_fields(const detail::Schema& schema) {
  std::string text;
  for (const SchemaNode& part : schema) {
    if (part.depth != 1) continue;
    text += fmt::format("{}{}{}{}", text.empty() ? "" : ", ", part.name,
                        part.name.empty() ? "" : ": ", name_of(part.form));
  }
  return text.empty() ? "none" : text;
}

std::vector<Field> decode_fields(std::string_view bytes, const detail::Schema& schema) try {
  if (schema.empty()) ByteReader::fail("there is no schema");
  ByteReader reader(bytes);
  std::vector<Field> fields = fields_of(reader, schema);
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
