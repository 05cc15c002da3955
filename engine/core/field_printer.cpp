#include <recount/detail/field_printer.hpp>

#include <algorithm>

namespace recount::detail {

std::string FieldPrinter::join(const std::vector<Field>& fields) {
  std::string text;
  for (const Field& field : fields) {
    if (!text.empty()) text += ' ';
    text += field.name + '=' + field.text;
  }
  return text;
}

void FieldPrinter::add(std::string text) {
  ++position_;
  const std::string_view name = names_.substr(0, names_.find(','));
  names_.remove_prefix(std::min(names_.find_first_not_of(", ", name.size()), names_.size()));
  if (text.empty()) return;
  fields_.push_back({.name = name.empty() ? std::to_string(position_) : std::string(name),
                     .text = std::move(text)});
}

}  // namespace recount::detail
