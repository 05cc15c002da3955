#include "journal/import_state.hpp"

#include "journal/base/values.hpp"

namespace recount::journal {

ImportState ImportState::from_value(std::string_view value) {
  ByteReader reader(checked_body(import_state_key, value));
  return {.changes = reader.varint(),
          .is_unfinished = reader.varint() != 0,
          .head = Sequence{reader.varint()},
          .catalog_size = reader.varint(),
          .note = std::string(reader.rest())};
}

Store::Put ImportState::to_put() const {
  std::string body;
  put_varint(body, changes);
  put_varint(body, is_unfinished ? 1 : 0);
  put_varint(body, number(head));
  put_varint(body, catalog_size);
  return make_put(Table::cursors, import_state_key, body + note);
}

}  // namespace recount::journal
