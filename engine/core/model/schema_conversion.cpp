#include "engine/core/model/schema_conversion.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include <recount/detail/bytes.hpp>

#include "engine/core/model/schema.hpp"
#include "engine/core/model/schema_match.hpp"

// NOLINTBEGIN(misc-no-recursion): validate_schema bounds the depth
namespace recount::core {
namespace {

using detail::SchemaNode;
using journal::ByteReader;
using Form = SchemaNode::Form;
using ConversionStep = Conversion::Step;

bool is_integer(Form form) { return form == Form::natural || form == Form::integer; }

std::optional<std::size_t> find_named(const std::vector<SchemaTree>& nodes,
                                      const SchemaNode& wanted) {
  // An equal name wins over an earlier one.
  for (const bool is_exact : {true, false}) {
    for (std::size_t index = 0; index < nodes.size() && !wanted.name.empty(); ++index) {
      const SchemaNode& node = nodes[index].front();
      if (is_exact ? node.name == wanted.name : !node.name.empty() && has_same_name(node, wanted))
        return index;
    }
  }
  return std::nullopt;
}

std::optional<ConversionStep> plan_step(SchemaTree from, SchemaTree to, const std::string& path,
                                        std::vector<std::string>& dropped);

// Without names on both sides, only structs with the same number of fields can be matched.
bool plan_fields(SchemaTree from, SchemaTree to, const std::string& path, ConversionStep& step,
                 std::vector<std::string>& dropped) {
  const std::vector<SchemaTree> old_fields = subtrees(from);
  const std::vector<SchemaTree> new_fields = subtrees(to);
  std::vector<SchemaTree> targets(old_fields.size());
  for (std::size_t index = 0; index < new_fields.size(); ++index) {
    std::optional<std::size_t> source = find_named(old_fields, new_fields[index].front());
    if (!source && old_fields.size() == new_fields.size() &&
        has_same_name(old_fields[index].front(), new_fields[index].front()))
      source = index;
    if (!source || !targets[*source].empty()) return false;
    targets[*source] = new_fields[index];
    step.sources.push_back(*source);
  }
  for (std::size_t index = 0; index < old_fields.size(); ++index) {
    const std::string& name = old_fields[index].front().name;
    std::string field_path = path;
    if (!path.empty() && !name.empty()) field_path += '.';
    field_path += name;
    if (targets[index].empty()) dropped.push_back(field_path);
    // A dropped field is converted to itself, in order to find its end.
    auto part =
        plan_step(old_fields[index], targets[index].empty() ? old_fields[index] : targets[index],
                  field_path, dropped);
    if (!part) return false;
    step.parts.push_back(std::move(*part));
  }
  return true;
}

std::optional<ConversionStep> plan_step(SchemaTree from, SchemaTree to, const std::string& path,
                                        std::vector<std::string>& dropped) {
  ConversionStep step{.from = from.front().form, .to = to.front().form, .size = from.front().size};
  if (is_integer(step.from) && is_integer(step.to)) {
    const std::vector<SchemaTree> new_labels = subtrees(to);
    if (new_labels.empty()) return step;
    for (const SchemaTree label : subtrees(from))
      step.labels.push_back(find_named(new_labels, label.front()));
    return step;
  }
  if (step.from != step.to || step.size != to.front().size || step.from == Form::opaque)
    return std::nullopt;
  if (step.from == Form::record || step.from == Form::pair) {
    if (!plan_fields(from, to, path, step, dropped)) return std::nullopt;
  } else if (step.from == Form::optional || step.from == Form::list || step.from == Form::array) {
    auto part = plan_step(from.subspan(1), to.subspan(1), path, dropped);
    if (!part) return std::nullopt;
    step.parts.push_back(std::move(*part));
  }
  return step;
}

void convert_integer(const ConversionStep& step, ByteReader& reader, std::string& out) {
  auto bits = step.from == Form::integer ? static_cast<std::uint64_t>(reader.signed_varint())
                                         : reader.varint();
  if (!step.labels.empty()) {
    const auto label = bits < step.labels.size() ? step.labels[bits] : std::nullopt;
    if (!label) ByteReader::fail("an enum has a value that this build lacks");
    bits = *label;
  }
  if (step.from != step.to && bits > std::uint64_t{std::numeric_limits<std::int64_t>::max()})
    ByteReader::fail("a number is out of range");
  if (step.to == Form::integer) {
    journal::put_signed(out, static_cast<std::int64_t>(bits));
  } else {
    journal::put_varint(out, bits);
  }
}

void convert_value(const ConversionStep& step, ByteReader& reader, std::string& out) {
  const auto copy_number = [&](std::uint64_t number) {
    journal::put_varint(out, number);
    return number;
  };
  const auto convert_items = [&](std::uint64_t count) {
    if (count > reader.rest().size() + 1) ByteReader::fail("a size runs past the end");
    for (; count > 0; --count) convert_value(step.parts.front(), reader, out);
  };
  switch (step.from) {
    case Form::natural:
    case Form::integer: return convert_integer(step, reader, out);
    case Form::text: return journal::put_bytes(out, reader.bytes());
    case Form::optional: return convert_items(1 - copy_number(reader.varint_up_to(1)));
    case Form::list: return convert_items(copy_number(reader.size()));
    case Form::array: return convert_items(static_cast<std::uint64_t>(step.size));
    case Form::pair:
    case Form::record: {
      std::vector<std::string> fields;
      for (const ConversionStep& part : step.parts)
        convert_value(part, reader, fields.emplace_back());
      for (const std::size_t source : step.sources) out += fields[source];
      return;
    }
    default: copy_number(reader.varint());
  }
}

// The trees point into `pairing.stored` and `pairing.current`, whose nodes this function names.
void pair_fields(SchemaTree stored, SchemaTree current, FieldPairing& pairing) {
  const Form form = stored.front().form;
  const std::vector<SchemaTree> old_parts = subtrees(stored);
  const std::vector<SchemaTree> new_parts = subtrees(current);
  if (form != current.front().form || is_integer(form)) {
    pairing.common.insert(pairing.common.end(), stored.begin(), stored.end());
    return;
  }
  pairing.common.push_back(stored.front());
  for (std::size_t index = 0; index < old_parts.size(); ++index) {
    const SchemaTree part = old_parts[index];
    std::optional<std::size_t> partner =
        form == Form::record ? find_named(new_parts, part.front()) : index;
    if (!partner && index < new_parts.size() && !find_named(old_parts, new_parts[index].front()) &&
        part.front().form == new_parts[index].front().form) {
      partner = index;
      std::string& name =
          pairing.stored[static_cast<std::size_t>(part.data() - pairing.stored.data())].name;
      if (name.empty()) name = std::to_string(index + 1);
      pairing.current[static_cast<std::size_t>(new_parts[index].data() - pairing.current.data())]
          .name = name;
    }
    if (partner) pair_fields(part, new_parts[*partner], pairing);
  }
}

}  // namespace

std::optional<Conversion> Conversion::between(const detail::Schema& from,
                                              const detail::Schema& to) {
  if (from.empty() || to.empty()) return std::nullopt;
  Conversion conversion;
  std::optional<Step> root = plan_step(from, to, "", conversion.dropped_);
  if (!root) return std::nullopt;
  conversion.root_ = std::move(*root);
  return conversion;
}

std::string Conversion::operator()(std::string_view bytes) const {
  ByteReader reader(bytes);
  std::string converted;
  convert_value(root_, reader, converted);
  reader.expect_end();
  return converted;
}

FieldPairing::FieldPairing(detail::Schema stored_schema, detail::Schema current_schema)
    : stored(std::move(stored_schema)), current(std::move(current_schema)) {
  if (!stored.empty() && !current.empty()) pair_fields(stored, current, *this);
}

}  // namespace recount::core
// NOLINTEND(misc-no-recursion)
