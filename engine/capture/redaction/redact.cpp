#include "engine/capture/redaction/redact.hpp"

#include <cstdint>
#include <optional>
#include <utility>

#include "engine/capture/redaction/characters.hpp"
#include "engine/capture/redaction/credentials.hpp"
#include "engine/capture/redaction/harmless.hpp"
#include "engine/capture/redaction/json_buffer.hpp"
#include "engine/capture/redaction/keys.hpp"
#include "engine/capture/redaction/places.hpp"
#include "engine/capture/redaction/secret_annotations.hpp"

namespace recount::capture {
namespace redaction {
namespace {

// The parts of the kinds that have rules of their own.
enum class Part : std::uint8_t {
  other,
  secret,
  secret_metadata,
  secret_annotations,
  machine_config,
  machine_config_spec,
};

Part part_of_kind(std::string_view kind, Part otherwise) {
  if (kind == "Secret") return Part::secret;
  return kind == "MachineConfig" ? Part::machine_config : otherwise;
}

Part part_of_member(Part parent, std::string_view key) {
  if (parent == Part::secret && key == "metadata") return Part::secret_metadata;
  if (parent == Part::secret_metadata && key == "annotations") return Part::secret_annotations;
  return parent == Part::machine_config && key == "spec" ? Part::machine_config_spec : Part::other;
}

// Whether text under `status` is a sentence, and not a single value, a script or a document.
bool is_prose(std::string_view text) {
  return is_alnum(char_at(text, 0)) && includes(text, " ") && !includes(text, "\n");
}

bool is_selector(std::string_view text) {
  return consists_of(text, [](char one) { return is_alnum(one) || is_among(one, "-_./=!,"); });
}

bool is_image_with_digest(std::string_view text) {
  constexpr std::string_view separator = "@sha256:";
  const std::size_t at = text.find('@');
  return at != npos && text.substr(at).starts_with(separator) && !includes(text, " ") &&
         !includes(text, "=");
}

// Whether a key of managedFields may contain a value: "v:" precedes an item of a set, and "k:" the
// fields that identify an item of a list.
bool is_hidden_field_key(std::string_view key, std::string_view parent_key) {
  if (key.size() < 2) return false;
  if (key[0] == 'v') return parent_key != "f:finalizers";
  if (key[0] == 'k' && (key.starts_with(R"(k:{"uid":)") || key.starts_with(R"(k:{"ip":)")))
    return false;
  return traits_of(key).is_hidden;
}

// Whether the arguments after this one may be credentials, as after "vault login" or "htpasswd".
bool is_credential_command(std::string_view argument) {
  const std::size_t folder = argument.rfind("bin/");
  const std::string_view word = folder == npos ? argument : argument.substr(folder + 4);
  if (!consists_of(word, [](char one) { return is_letter(one) || one == '_'; })) return false;
  return word == "add_user" || traits_of(word).suggests == Suggests::credential;
}

// Whether the next argument is a name, as after "--secret-name".
bool announces_name(std::string_view flag) {
  return flag.starts_with("--") && traits_of(flag).suggests == Suggests::name &&
         harmless_part(flag, Suggests::nothing) == flag && !includes(flag, "=");
}

// NOLINTBEGIN(misc-no-recursion): the parser caps the depth
class Redactor {
 public:
  explicit Redactor(Hiding hiding) : keeps_values_(hiding == Hiding::secret_data_only) {}

  Redacted run(Json object, std::string_view kind) {
    if (object.is_object()) {
      write_object(object, root_position(object, kind), part_of_kind(kind, Part::other));
    } else {
      write(object, {Place::free_form}, Part::other);
    }
    return {.json = json_.take(), .originals = std::move(originals_)};
  }

 private:
  void write(Json value, Position position, Part part) {
    if (!value) return json_.put("null");
    if (position.place == Place::hidden) return put_text(hidden_marker, value);
    if (value.is_text()) return write_text(value, position);
    if (value.is_object()) {
      return position.place == Place::managed_fields ? write_fields(value, "")
                                                     : write_object(value, position, part);
    }
    if (value.is_array()) return write_array(value, position);
    const std::string scalar = value.scalar();
    const bool is_hidden = position.place == Place::hidden_values ||
                           (position.suggests == Suggests::credential &&
                            position.place != Place::labels && !is_letter(scalar[0]));
    is_hidden ? put_text(hidden_marker, value) : json_.put(scalar);
  }

  void write_object(Json object, Position position, Part part) {
    // A Secret can also be embedded in another object, such as a Crossplane Object or a Template.
    if (depth_ == 0 || keeps_values_ || position.place != Place::typed)
      part = part_of_kind(object["kind"].text(), part);
    const Json outer_secret = secret_;
    if (part == Part::secret) secret_ = object;
    MemberPositions positions(object, position);
    std::size_t hidden_keys = 0;
    ++depth_;
    json_.put('{');
    object.each_member([&](std::string_view key, Json member) {
      const KeyTraits traits = traits_of(key);
      if (traits.role == Role::dropped) return;
      if (traits.is_hidden && !keeps_values_ && position.place != Place::labels) {
        put_hidden_key(++hidden_keys);
        write(member, {Place::hidden}, Part::other);
      } else {
        json_.put_quoted(key);
        json_.put(':');
        position.place == Place::hidden_values ? write(member, {Place::hidden}, Part::other)
                                               : write_member(positions, part, key, traits, member);
      }
      json_.put(',');
    });
    json_.close('}');
    --depth_;
    secret_ = outer_secret;
  }

  void write_member(MemberPositions& positions, Part part, std::string_view key, KeyTraits traits,
                    Json member) {
    const Part inner = part == Part::other ? part : part_of_member(part, key);
    if (part != Part::other) {
      if (const auto place = place_in_part(part, key, member))
        return write(member, {*place}, inner);
    }
    if (keeps_values_) return write(member, {Place::labels}, inner);
    const bool is_own_metadata = depth_ == 1 && traits.role == Role::metadata && !is_embedded_;
    write(member, is_own_metadata ? Position() : positions.of(key, traits, member), inner);
  }

  [[nodiscard]] std::optional<Place> place_in_part(Part part, std::string_view key,
                                                   Json member) const {
    if (part == Part::secret && (key == "data" || key == "stringData")) return Place::hidden_values;
    const bool is_hidden =
        part == Part::secret_annotations
            ? (keeps_values_ ? may_copy_data(secret_, key, member)
                             : !key.starts_with("crossplane.io/"))
            : part == Part::machine_config_spec && key == "config" && !keeps_values_;
    return is_hidden ? std::optional(Place::hidden) : std::nullopt;
  }

  void write_array(Json array, Position position) {
    const bool is_free_form = position.place != Place::typed && position.place != Place::labels;
    std::string_view previous;
    bool follows_command = false;
    json_.put('[');
    array.each_item([&](Json item) {
      Position own = position;
      if (is_free_form && !item.is_object()) {
        const std::string text = item.scalar();
        const bool is_flag = text.starts_with('-');
        const bool is_suspect =
            is_credential_argument(previous, text) || (follows_command && !is_flag);
        if (is_suspect && !includes(text, hidden_marker)) {
          own.suggests = Suggests::credential;
        } else if (!is_flag && own.suggests != Suggests::credential && announces_name(previous)) {
          own.suggests = Suggests::name;
        }
        follows_command |= position.place == Place::command && is_credential_command(text);
        previous = item.text();
      }
      write(item, own, Part::other);
      json_.put(',');
    });
    json_.close(']');
  }

  void write_fields(Json fields, std::string_view parent_key) {
    std::size_t hidden_keys = 0;
    json_.put('{');
    fields.each_member([&](std::string_view key, Json member) {
      if (is_hidden_field_key(key, parent_key)) {
        put_hidden_key(++hidden_keys);
      } else {
        json_.put_quoted(key);
        json_.put(':');
      }
      member.is_object() ? write_fields(member, key) : write(member, {Place::hidden}, Part::other);
      json_.put(',');
    });
    json_.close('}');
  }

  void write_text(Json value, Position position) {
    const std::string_view text = value.text();
    switch (position.place) {
      case Place::typed:
      case Place::labels:
        if (json_.try_put_word(text)) return;
        if (keeps_values_) return put_text(is_copy_of_secret(text) ? hidden_marker : text, value);
        if (is_image_with_digest(text) || (position.place == Place::labels && is_selector(text)))
          return put_text(text, value);
        return put_text(without_credentials(text), value);
      case Place::message: return put_text(without_credentials(text), value);
      case Place::env:
      case Place::hidden_values: return put_text(hidden_marker, value);
      case Place::embedded_json: return write_embedded_json(value);
      case Place::status:
      case Place::condition:
        if (position.suggests != Suggests::credential && is_prose(text)) {
          const std::string message = without_credentials(text);
          return put_text(is_prose(message) ? message : hidden_marker, value);
        }
        break;
      default: break;
    }
    if (is_harmless(text, position.suggests)) return put_text(text, value);
    put_text(harmless_part(text, position.suggests), value);
  }

  void write_embedded_json(Json value) {
    JsonParser parser;
    const Json parsed = is_embedded_ ? Json() : parser.parse(value.text());
    if (!parsed.is_object()) return write_text(value, {Place::free_form});
    Redactor inner(Hiding::unless_harmless);
    inner.is_embedded_ = true;
    inner.write(parsed, {Place::free_form}, Part::other);
    put_text(inner.json_.take(), value);
  }

  void put_text(std::string_view text, Json original) {
    if (json_.try_put_word(text)) return;
    json_.put_escaped(text);
    if (includes(text, hidden_marker)) originals_.push_back(original);
  }

  // The number keeps the keys of an object distinct.
  void put_hidden_key(std::size_t number) {
    json_.put("\"<hidden " + std::to_string(number) + ">\":");
  }

  bool keeps_values_;
  bool is_embedded_ = false;
  int depth_ = 0;
  Json secret_;  // the innermost Secret that is being written
  JsonBuffer json_;
  std::vector<Json> originals_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace
}  // namespace redaction

Redacted redact(Json object, std::string_view kind, Hiding hiding) {
  return redaction::Redactor(hiding).run(object, kind);
}

}  // namespace recount::capture
