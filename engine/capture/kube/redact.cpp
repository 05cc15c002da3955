#include "engine/capture/kube/redact.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "engine/capture/kube/credentials.hpp"

namespace recount::capture {
namespace {

// What is special about the members of the value that is being written.
enum class Place : std::uint8_t {
  plain,
  secret,
  secret_metadata,
  secret_annotations,  // controllers keep copies of its values in these
  secret_values,
  machine_config,
  its_spec,
  variable,
  tls,     // a Route's
  labels,  // they decide what a selector finds, and hold no secret
};

bool is_hidden(Place place, Json object, std::string_view key, Json value) {
  if (place == Place::labels) return false;
  return place == Place::secret_values || (place == Place::its_spec && key == "config") ||
         (place == Place::variable && key == "value") || (place == Place::tls && key == "key") ||
         (place == Place::secret_annotations && !key.starts_with("crossplane.io/")) ||
         (value.is_text() && (key.ends_with("assword") || key.ends_with("PASSWORD"))) ||
         (key == "value" && is_credential(object["name"].text(), value.text())) ||
         key == "kubectl.kubernetes.io/last-applied-configuration" ||
         key == "kapp.k14s.io/original" || key == "objectset.rio.cattle.io/applied";
}

// As in ["--password", "..."].
bool is_value_of_credential(std::string_view word, std::string_view before) {
  return before.starts_with('-') && !word.starts_with('-') &&
         before.find_first_of("= ") == std::string_view::npos && is_credential(before, word);
}

Place place_of(Place parent, std::string_view key, Json value) {
  if (parent == Place::secret && (key == "data" || key == "stringData"))
    return Place::secret_values;
  if (parent == Place::secret && key == "metadata") return Place::secret_metadata;
  if (parent == Place::secret_metadata && key == "annotations") return Place::secret_annotations;
  if (parent == Place::machine_config && key == "spec") return Place::its_spec;
  if (key == "labels" || key == "matchLabels" || key == "selector" || key == "nodeSelector")
    return Place::labels;
  if (key == "env") return value.is_array() ? Place::variable : Place::secret_values;
  return key == "tls" && value.is_object() ? Place::tls : Place::plain;
}

Place place_of_kind(std::string_view kind, Place otherwise) {
  if (kind == "Secret") return Place::secret;
  return kind == "MachineConfig" ? Place::machine_config : otherwise;
}

// Writing is most of an import's work, and std::string's own appends are calls.
class Output {
 public:
  void put(char character) { *room_for(1) = character; }
  void put(std::string_view text) { std::ranges::copy(text, room_for(text.size())); }

  void put_key(std::string_view key) {
    if (!try_plain(key)) put_escaped(key);
  }
  void put_text(std::string_view text) {
    if (!try_plain(text)) put_escaped(without_credentials(text));
  }

  // In place of the comma after the last element.
  void close(char bracket) {
    if (buffer_[size_ - 1] == ',') --size_;
    put(bracket);
  }

  [[nodiscard]] std::string take() {
    buffer_.resize(size_);
    return std::move(buffer_);
  }

 private:
  static constexpr std::size_t typical_size = 4096;
  static constexpr std::array<bool, 256> needs_care = [] {
    std::array<bool, 256> all{};
    std::fill_n(all.begin(), ' ', true);
    all['"'] = all['\\'] = all['@'] = all['='] = all[' '] = true;
    return all;
  }();

  bool try_plain(std::string_view text) {
    char* next = room_for(text.size() + 2);
    bool is_plain = true;
    *next++ = '"';
    for (const char character : text)
      is_plain &= !needs_care[static_cast<std::uint8_t>(*next++ = character)];
    *next = '"';
    if (!is_plain) size_ -= text.size() + 2;
    return is_plain;
  }

  void put_escaped(std::string_view text) {
    escaped_.clear();
    append_quoted(escaped_, text);
    put(escaped_);
  }

  [[gnu::always_inline]] char* room_for(std::size_t size) {
    if (size_ + size > buffer_.size()) buffer_.resize(std::max(typical_size, 2 * (size_ + size)));
    return &buffer_[std::exchange(size_, size_ + size)];
  }

  std::string buffer_;
  std::size_t size_ = 0;
  std::string escaped_;
};

// NOLINTBEGIN(misc-no-recursion): the parser caps the depth
void write(Json value, Place place, Output& json) {
  if (value.is_text()) return json.put_text(value.text());
  if (value.is_object()) {
    // A Secret may also be a part of another object, as in a Crossplane Object or a Template.
    place = place_of_kind(value["kind"].text(), place);
    json.put('{');
    value.each_member([&](std::string_view key, Json member) {
      if (key == "@type") return;  // Google's logs add it
      json.put_key(key);
      json.put(':');
      if (member && is_hidden(place, value, key, member)) {
        json.put_text(hidden_marker);
      } else {
        write(member, place_of(place, key, member), json);
      }
      json.put(',');
    });
    json.close('}');
  } else if (value.is_array()) {
    json.put('[');
    std::string_view before;
    value.each_item([&](Json item) {
      if (is_value_of_credential(item.text(), std::exchange(before, item.text()))) {
        json.put_text(hidden_marker);
      } else {
        write(item, place, json);
      }
      json.put(',');
    });
    json.close(']');
  } else {
    json.put(value ? value.scalar() : "null");
  }
}
// NOLINTEND(misc-no-recursion)

}  // namespace

std::string redact(Json object, std::string_view kind) {
  Output json;
  write(object, place_of_kind(kind, Place::plain), json);
  return json.take();
}

}  // namespace recount::capture
