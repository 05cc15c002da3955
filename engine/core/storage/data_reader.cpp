#include "engine/core/storage/data_reader.hpp"

#include <algorithm>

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
  if (!has_same_shape(current, stored.schema)) return advice;
  return fmt::format("{}; or, if only a name has changed, add this line to the data: {}", advice,
                     declaration_of(undeclared_renames(current, stored.schema)));
}

}  // namespace

DataReader::DataReader(const Definition& machine, const DataLayout& stored, bool accepts_renames)
    : version_(std::min(stored.version, machine.data_version)) {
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
                       fmt::format("has data of {} that this build cannot read: {}",
                                   to_string(resource.name), error.what()));
}

}  // namespace recount::core
