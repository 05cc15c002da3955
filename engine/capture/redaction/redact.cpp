#include "engine/capture/redaction/redact.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "engine/capture/redaction/credentials.hpp"

namespace recount::capture {
namespace {

// The part of an object that is being written. It decides which members are hidden.
enum class Section : std::uint8_t {
  plain,
  secret,
  secret_metadata,
  secret_annotations,  // controllers keep copies of a Secret's values in these
  secret_values,
  machine_config,
  machine_config_spec,
  env_variable,
  tls,     // the TLS settings of a Route
  labels,  // never hidden: selectors depend on labels, and labels hold no secrets
};

bool is_hidden(Section section, Json object, std::string_view key, Json value) {
  if (section == Section::labels) return false;
  return section == Section::secret_values ||
         (section == Section::machine_config_spec && key == "config") ||
         (section == Section::env_variable && key == "value") ||
         (section == Section::tls && key == "key") ||
         (section == Section::secret_annotations && !key.starts_with("crossplane.io/")) ||
         (value.is_text() && (key.ends_with("assword") || key.ends_with("PASSWORD"))) ||
         (key == "value" && is_credential(object["name"].text(), value.text())) ||
         key == "kubectl.kubernetes.io/last-applied-configuration" ||
         key == "kapp.k14s.io/original" || key == "objectset.rio.cattle.io/applied";
}

// Whether `argument` is the value of a credential flag, as in ["--password", "..."].
bool is_value_of_credential_flag(std::string_view argument, std::string_view previous) {
  return previous.starts_with('-') && !argument.starts_with('-') &&
         previous.find_first_of("= ") == std::string_view::npos &&
         is_credential(previous, argument);
}

Section section_of_member(Section parent, std::string_view key, Json value) {
  if (parent == Section::secret && (key == "data" || key == "stringData"))
    return Section::secret_values;
  if (parent == Section::secret && key == "metadata") return Section::secret_metadata;
  if (parent == Section::secret_metadata && key == "annotations")
    return Section::secret_annotations;
  if (parent == Section::machine_config && key == "spec") return Section::machine_config_spec;
  if (key == "labels" || key == "matchLabels" || key == "selector" || key == "nodeSelector")
    return Section::labels;
  if (key == "env") return value.is_array() ? Section::env_variable : Section::secret_values;
  return key == "tls" && value.is_object() ? Section::tls : Section::plain;
}

Section section_of_kind(std::string_view kind, Section otherwise) {
  if (kind == "Secret") return Section::secret;
  return kind == "MachineConfig" ? Section::machine_config : otherwise;
}

// An output buffer whose appends are inlined. Writing JSON is most of the work of an import, and
// each append to a std::string would be a function call.
class JsonBuffer {
 public:
  void put(char character) { *grow_by(1) = character; }
  void put(std::string_view text) { std::ranges::copy(text, grow_by(text.size())); }

  void put_key(std::string_view key) {
    if (!try_plain(key)) put_escaped(key);
  }
  void put_text(std::string_view text, Json original) {
    const std::size_t start = size_;
    if (!try_plain(text)) put_escaped(without_credentials(text));
    if (std::string_view(&buffer_[start], size_ - start).find(hidden_marker) != std::string::npos)
      originals.push_back(original);
  }

  std::vector<Json> originals;

  // Writes the closing bracket, in place of the comma after the last element.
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
  // The characters that need escaping, or that may be part of the syntax of a credential.
  static constexpr std::array<bool, 256> needs_slow_path = [] {
    std::array<bool, 256> all{};
    std::fill_n(all.begin(), ' ', true);
    all['"'] = all['\\'] = all['@'] = all['='] = all[' '] = true;
    return all;
  }();

  // Writes the text in quotes if none of its characters needs the slow path. Returns whether it
  // did.
  bool try_plain(std::string_view text) {
    char* next = grow_by(text.size() + 2);
    bool is_plain = true;
    *next++ = '"';
    for (const char character : text)
      is_plain &= !needs_slow_path[static_cast<std::uint8_t>(*next++ = character)];
    *next = '"';
    if (!is_plain) size_ -= text.size() + 2;
    return is_plain;
  }

  void put_escaped(std::string_view text) {
    escaped_.clear();
    append_quoted(escaped_, text);
    put(escaped_);
  }

  [[gnu::always_inline]] char* grow_by(std::size_t size) {
    if (size_ + size > buffer_.size()) buffer_.resize(std::max(typical_size, 2 * (size_ + size)));
    return &buffer_[std::exchange(size_, size_ + size)];
  }

  std::string buffer_;
  std::size_t size_ = 0;
  std::string escaped_;
};

// NOLINTBEGIN(misc-no-recursion): the parser caps the depth
void write_redacted(Json value, Section section, JsonBuffer& json) {
  if (value.is_text()) return json.put_text(value.text(), value);
  if (value.is_object()) {
    // A Secret can also be embedded in another object, such as a Crossplane Object or a Template.
    section = section_of_kind(value["kind"].text(), section);
    json.put('{');
    value.each_member([&](std::string_view key, Json member) {
      if (key == "@type") return;  // Google Cloud Logging adds this key
      json.put_key(key);
      json.put(':');
      if (member && is_hidden(section, value, key, member)) {
        json.put_text(hidden_marker, member);
      } else {
        write_redacted(member, section_of_member(section, key, member), json);
      }
      json.put(',');
    });
    json.close('}');
  } else if (value.is_array()) {
    json.put('[');
    std::string_view previous;
    value.each_item([&](Json item) {
      if (is_value_of_credential_flag(item.text(), std::exchange(previous, item.text()))) {
        json.put_text(hidden_marker, item);
      } else {
        write_redacted(item, section, json);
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

Redacted redact(Json object, std::string_view kind, Hiding /*hiding*/) {
  JsonBuffer json;
  write_redacted(object, section_of_kind(kind, Section::plain), json);
  return {.json = json.take(), .originals = std::move(json.originals)};
}

}  // namespace recount::capture
