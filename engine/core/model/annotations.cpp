#include "engine/core/model/annotations.hpp"

#include <recount/detail/codec.hpp>

namespace recount::core {
namespace {

// The encoding starts with the sum of these numbers for the fields that are present.
enum AnnotationFlag : std::uint8_t {
  has_down_until = 1,
  has_fails_timers = 2,
  has_actor = 4,
  has_trace = 8,
  has_silent_changes = 16,
  has_earlier_links = 32,
  all_flags = 63,
};

}  // namespace

std::string Annotations::encode() const {
  if (empty()) return {};
  const auto flag_if = [](bool is_present, AnnotationFlag flag) {
    return is_present ? std::uint64_t{flag} : 0;
  };
  std::string bytes;
  journal::put_varint(bytes, flag_if(down_until.has_value(), has_down_until) +
                                 flag_if(fails_timers, has_fails_timers) +
                                 flag_if(!by.actor.empty(), has_actor) +
                                 flag_if(!by.trace.empty(), has_trace) +
                                 flag_if(!silent_changes.empty(), has_silent_changes) +
                                 flag_if(earlier_links.has_value(), has_earlier_links));
  if (down_until) journal::put_signed(bytes, down_until->time_since_epoch().count());
  if (!by.actor.empty()) journal::put_bytes(bytes, by.actor);
  if (!by.trace.empty()) journal::put_bytes(bytes, by.trace);
  if (!silent_changes.empty()) bytes += recount::encode(silent_changes);
  if (earlier_links) bytes += recount::encode(*earlier_links);
  return bytes;
}

Annotations Annotations::decode(std::string_view bytes) {
  Annotations annotations;
  if (bytes.empty()) return annotations;
  journal::ByteReader reader(bytes);
  const std::uint64_t flags = reader.varint_up_to(all_flags);
  if ((flags & has_down_until) != 0)
    annotations.down_until = Time(Duration(reader.signed_varint()));
  annotations.fails_timers = (flags & has_fails_timers) != 0;
  if ((flags & has_actor) != 0) annotations.by.actor = reader.bytes();
  if ((flags & has_trace) != 0) annotations.by.trace = reader.bytes();
  if ((flags & (has_silent_changes | has_earlier_links)) != 0) {
    Decoder decoder(reader.rest());
    if ((flags & has_silent_changes) != 0) decoder(annotations.silent_changes);
    if ((flags & has_earlier_links) != 0) decoder(annotations.earlier_links.emplace());
    reader = decoder.reader;
  }
  reader.expect_end();
  return annotations;
}

std::optional<Time> Annotations::decode_down_until(std::string_view bytes) {
  journal::ByteReader reader(bytes);
  if (bytes.empty() || (reader.varint() & has_down_until) == 0) return std::nullopt;
  return Time(Duration(reader.signed_varint()));
}

}  // namespace recount::core
