#include "engine/runtime/testing/value_generator.hpp"

#include <array>

#include <recount/detail/bytes.hpp>

#include "engine/core/model/schema.hpp"

namespace recount::runtime {

using namespace std::chrono_literals;
using Form = detail::SchemaNode::Form;

Duration ValueGenerator::duration() {
  constexpr auto choices = std::to_array<Duration>({0s, 1s, 10s, 1min, 11min, 2h, 48h});
  return choices.at(below(choices.size()));
}

void ValueGenerator::choose_words() {
  chosen_words_ = {""};
  for (std::size_t left = 1 + below(4); left > 0; --left)
    chosen_words_.push_back(words_[below(words_.size())]);
}

std::int64_t ValueGenerator::number(std::size_t labels) {
  constexpr std::array choices{0, 0, 1, 1, 1, 2, 3, 100};
  return labels > 0 ? static_cast<std::int64_t>(below(labels)) : choices.at(below(choices.size()));
}

std::string ValueGenerator::value(const detail::Schema& schema, Time now) {
  std::string out;
  append_value(schema, now, out);
  return out;
}

// NOLINTNEXTLINE(misc-no-recursion): a schema's depth is bounded
void ValueGenerator::append_value(std::span<const detail::SchemaNode> tree, Time now,
                                  std::string& out) {
  const detail::SchemaNode& node = tree.front();
  const auto children = tree.subspan(1);
  std::size_t copies = 1;
  switch (node.form) {
    // Booleans are usually false, because most flags mark an unusual case such as a deletion.
    case Form::boolean: return journal::put_varint(out, below(4) == 0 ? 1 : 0);
    case Form::natural:
      return journal::put_varint(out, static_cast<std::uint64_t>(number(children.size())));
    case Form::integer:
      return journal::put_signed(out,
                                 children.empty() && below(20) == 0 ? -1 : number(children.size()));
    case Form::text: return journal::put_bytes(out, chosen_words_[below(chosen_words_.size())]);
    case Form::time:
      return journal::put_signed(
          out,
          (now + duration() * (below(2) == 0 ? 1 : -1)).time_since_epoch().count() / node.size);
    case Form::duration: return journal::put_signed(out, duration().count() / node.size);
    case Form::optional: journal::put_varint(out, 1 - (copies = below(2))); break;
    case Form::list: journal::put_varint(out, copies = below(4)); break;
    case Form::array: copies = static_cast<std::size_t>(node.size); break;
    default: break;
  }
  for (; copies > 0; --copies) {
    for (const auto subtree : core::subtrees(tree)) append_value(subtree, now, out);
  }
}

}  // namespace recount::runtime
