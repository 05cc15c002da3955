#include "engine/core/replay/earlier_revision.hpp"

namespace recount::core {

EarlierRevision describe_earlier_revision(const Definition& machine,
                                          const Ruleset::Machine& earlier,
                                          const MachineLayout* layout, const DataLayout* data) {
  const detail::Schema current = DataLayout::of(machine).schema;
  const auto has_only_gained = [&](std::string_view event) {
    return hash_table(machine, data != nullptr ? data->schema : current, event) == earlier.table;
  };
  EarlierRevision revision;
  for (const std::string_view timer : machine.timers) {
    revision.is_new_timer.push_back(layout != nullptr ? !layout->timers.contains(timer)
                                                      : has_only_gained(timer));
  }
  for (const Definition* child : child_machines(machine)) {
    if (layout != nullptr ? !layout->children.contains(child->name) : has_only_gained(child->name))
      revision.new_children.insert(child);
  }
  if (data != nullptr && !has_same_shape(current, data->schema)) {
    const FieldPairing pairing(data->schema, current);
    revision.to_old_data = Conversion::between(pairing.current, pairing.stored);
  }
  return revision;
}

}  // namespace recount::core
