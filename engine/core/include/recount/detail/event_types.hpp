#pragma once

// Builds the EventType of each of a kind's events, and upgrades old versions of events and data.

#include <array>
#include <cstdint>
#include <string_view>

#include <recount/detail/codec.hpp>
#include <recount/detail/schema_writer.hpp>
#include <recount/detail/table_layout.hpp>

namespace recount::detail {

template <class Event>
concept HasPrevious = requires { typename Event::Previous; };

// Returns the version of an event or a Data. A Data without a tag is at version 1.
template <class Stored>
constexpr std::uint32_t version_of() {
  if constexpr (requires { Stored::tag; }) return Stored::tag.version;
  return 1;
}

// Decodes an event or a Data that was stored at `version`, and upgrades it to the newest version.
template <class Event>
Event decode_versioned(std::uint32_t version, std::string_view bytes, Decoder& decoder) {
  if constexpr (HasPrevious<Event>) {
    using Previous = typename Event::Previous;
    static_assert(version_of<Previous>() + 1 == version_of<Event>(),
                  "recount: give it a Tag with the version after that of its Previous");
    if constexpr (requires { Previous::tag; })
      static_assert(Previous::tag.name == Event::tag.name,
                    "recount: Previous must have the same name");
    if (version < Event::tag.version) {
      return Event::upgrade(decode_versioned<Previous>(version, bytes, decoder));
    }
  }
  return decoder.decode_all<Event>(bytes);
}

template <class Event>
constexpr std::uint32_t oldest_version() {
  if constexpr (HasPrevious<Event>) {
    return oldest_version<typename Event::Previous>();
  } else {
    return version_of<Event>();
  }
}

// Returns the schema of the given version of an event or a Data.
template <class Event>
Schema schema_of_version(std::uint32_t version) {
  if constexpr (HasPrevious<Event>) {
    if (version < Event::tag.version) return schema_of_version<typename Event::Previous>(version);
  }
  return schema_of<Event>();
}

template <class Event>
concept ChangesSpec = Event::changes_spec;
template <class Event>
concept ObservesSpec = Event::observes_spec;

template <class Event>
std::string encode_erased(const void* event) {
  return encode(*static_cast<const Event*>(event));
}

// Throws the VersionError for a stored version of an event that this build has no struct for.
[[noreturn]] void throw_unreadable_version(const Tag& tag, std::uint32_t version);

template <class Event>
void decode_erased(std::uint32_t version, std::string_view bytes, void* event) {
  if (version < oldest_version<Event>() || version > Event::tag.version)
    throw_unreadable_version(Event::tag, version);
  Decoder decoder;
  *static_cast<Event*>(event) = decode_versioned<Event>(version, bytes, decoder);
}

template <class Event>
constexpr EventType event_type() {
  if constexpr (ChildKind<Event>::value) {
    return {.tag = {.name = part_name<Event>()},
            .is_child = true,
            .child = &ChildKind<Event>::type::definition};
  } else {
    return {.tag = Event::tag,
            .changes_spec = ChangesSpec<Event>,
            .observes_spec = ObservesSpec<Event>,
            .oldest_version = oldest_version<Event>(),
            .encode = encode_erased<Event>,
            .decode = decode_erased<Event>,
            .schema = schema_of_version<Event>,
            .identity = &Event::tag};
  }
}

template <class List>
inline constexpr std::array<EventType, 0> event_types{};
template <class... Event>
inline constexpr std::array<EventType, sizeof...(Event)> event_types<Events<Event...>>{
    event_type<Event>()...};

}  // namespace recount::detail
