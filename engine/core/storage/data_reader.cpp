#include "engine/core/storage/data_reader.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "engine/core/model/unreadable_kind.hpp"

namespace recount::core {
namespace {

std::string advice_on_data(const Definition& machine, const DataLayout& stored) {
  if (stored.version > machine.data_version) return "";
  std::string advice =
      "; give the data a Tag with a new version, keep the old struct as Previous, and write "
      "upgrade";
  if (stored.version < machine.oldest_data_version) return advice;
  const detail::Schema current = machine.data_schema(stored.version);
  if (!has_same_shape(current, stored.schema))
    return advice + "; or, if only names have changed, list them in renamed_fields";
  return fmt::format("{}; or, if only a name has changed, add this line to the data: {}", advice,
                     declaration_of(undeclared_renames(current, stored.schema)));
}

}  // namespace

std::string encoded_data(const Resource& resource) {
  Encoder encoder;
  resource.instance->save_data(encoder);
  return encoder.bytes.take();
}

OldFields::OldFields(const DataLayout& stored, const Definition& machine)
    : pairing_(stored.schema, DataLayout::of(machine).schema),
      from_stored_(Conversion::between(pairing_.stored, pairing_.common)),
      from_current_(Conversion::between(pairing_.current, pairing_.common)) {}

// There is no conversion if a type's encoding is unknown. The data can then still be compared if
// the new fields come last. Nor is there one if a field has another type, such as a finer duration.
bool OldFields::are_equal(std::string_view stored, std::string_view current) const try {
  if (!from_stored_) return current.starts_with(stored);
  if (!from_current_) return print_the_same(stored, current);
  return (*from_stored_)(stored) == (*from_current_)(current);
} catch (const DamageError&) {
  return false;  // a value fits only one of the structs
}

bool OldFields::print_the_same(std::string_view stored, std::string_view current) const {
  if (std::ranges::count(pairing_.current, detail::SchemaNode::Form::opaque,
                         &detail::SchemaNode::form) > 0)
    return current.starts_with(stored);
  const auto old_fields_in = [this](std::string_view bytes, const detail::Schema& schema) {
    std::map<std::string, std::string> fields;
    for (Field& field : decode_fields(bytes, schema)) {
      const auto is_it = [&](const detail::SchemaNode& node) {
        return node.depth == 1 && node.name == field.name;
      };
      if (std::ranges::any_of(pairing_.common, is_it))
        fields.emplace(field.name, std::move(field.text));
    }
    return fields;
  };
  return old_fields_in(stored, pairing_.stored) == old_fields_in(current, pairing_.current);
}

bool OldFields::are_equal_in_both(std::string_view left, std::string_view right) const try {
  return left == right || (from_current_ && (*from_current_)(left) == (*from_current_)(right));
} catch (const DamageError&) {
  return false;
}

DataReader::DataReader(const Definition& machine, const DataLayout& stored, bool accepts_renames)
    : version_(std::min(stored.version, machine.data_version)) {
  if (version_ < machine.data_version) upgraded_.emplace(stored, machine);
  if (version_ >= machine.oldest_data_version) {
    const detail::Schema wanted = machine.data_schema(version_);
    if (accepts_renames ? has_same_shape(wanted, stored.schema) : can_read(wanted, stored.schema))
      return;
    conversion_ = Conversion::between(stored.schema, wanted);
    if (conversion_) return;
  }
  throw UnreadableKind(
      machine.name,
      fmt::format("has version {} of the data of {} ({}), which this build cannot read{}",
                  stored.version, machine.name, describe_fields(stored.schema),
                  advice_on_data(machine, stored)));
}

// The snapshot has passed its checksum, so bytes that do not decode hold a number or an enum value
// that is too large for this build.
void DataReader::load(Resource& resource, std::string_view bytes, Decoder& decoder) const try {
  if (conversion_) {
    resource.instance->load_data(version_, (*conversion_)(bytes), decoder);
  } else {
    resource.instance->load_data(version_, bytes, decoder);
  }
} catch (const DamageError& error) {
  throw UnreadableKind(resource.machine->name,
                       fmt::format("has data of {} that this build cannot read: {}; let the build "
                                   "that wrote it change that value first",
                                   to_string(resource.name), error.what()));
}

}  // namespace recount::core
