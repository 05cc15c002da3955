#include "engine/capture/redaction/places.hpp"

#include <optional>

#include "engine/capture/redaction/characters.hpp"
#include "engine/capture/redaction/credentials.hpp"

namespace recount::capture::redaction {
namespace {

// The built-in kinds whose free-form fields all have a `Role`. Any other kind is treated as a
// custom resource.
bool is_typed_kind(std::string_view kind, std::string_view api_version) {
  static const WordSet kinds(
      "Pod PodTemplate Deployment ReplicaSet ReplicationController StatefulSet DaemonSet Job "
      "CronJob ControllerRevision Scale Node Namespace Event Lease ConfigMap Secret Service "
      "ServiceAccount Endpoints EndpointSlice Ingress IngressClass NetworkPolicy ResourceQuota "
      "LimitRange PersistentVolume PersistentVolumeClaim StorageClass VolumeAttachment CSINode "
      "CSIDriver PodDisruptionBudget HorizontalPodAutoscaler PriorityClass RuntimeClass Role "
      "RoleBinding ClusterRole ClusterRoleBinding CustomResourceDefinition APIService FlowSchema "
      "PriorityLevelConfiguration MutatingWebhookConfiguration ValidatingWebhookConfiguration");
  const std::size_t slash = api_version.find('/');
  const std::string_view group = slash == npos ? "" : api_version.substr(0, slash);
  return kinds.has(kind) && (!includes(group, ".") || group.ends_with(".k8s.io"));
}

bool is_message_key(std::string_view key) {
  static const WordSet words(
      "message Message messages Messages msg Msg reason Reason note error Error errors Errors "
      "details "
      "Details description Description summary Summary warning warnings Risks");
  return words.has(last_word(key));
}

// A status names its state under such a key, even if that is `tokenState` or is below `secrets`.
bool is_state_key(std::string_view key) {
  static const WordSet words("state State phase Phase health Health");
  return words.has(last_word(key));
}

// A Crossplane readiness check names a field in this way. The name is no value.
bool is_field_path(std::string_view key, std::string_view text) {
  static const WordSet roots("metadata spec status data");
  return key == "fieldPath" && roots.has(text.substr(0, text.find('.'))) &&
         consists_of(text, [](char one) { return is_alnum(one) || is_among(one, "-_./[]'"); });
}

// The place of an object or array that has the same meaning in every kind.
std::optional<Place> place_of_shape(Role role, Json value) {
  switch (role) {
    case Role::annotations: return Place::user_keys;
    case Role::managed_fields: return Place::managed_fields;
    case Role::labels: return Place::labels;
    case Role::command: return Place::command;
    case Role::env: return value.is_array() ? Place::env : Place::hidden_values;
    case Role::opaque: return Place::hidden_values;
    default: return std::nullopt;
  }
}

bool is_container(Json value) { return value.is_object() || value.is_array(); }

}  // namespace

Position root_position(Json object, std::string_view kind) {
  // An audit record's `responseStatus`, and the status of a Cloud Logging entry, have no kind.
  const Json own_kind = object["kind"];
  if (own_kind.text() == "Status" ||
      (!own_kind && object["message"] && !object["metadata"]["name"]))
    return {Place::status};
  const bool is_typed =
      is_typed_kind(own_kind ? own_kind.text() : kind, object["apiVersion"].text());
  return {is_typed ? Place::typed : Place::free_form};
}

Position MemberPositions::classify(std::string_view key, KeyTraits traits, Json value) {
  switch (parent_.place) {
    case Place::labels:
    case Place::managed_fields: return parent_;
    case Place::env:
      if (key == "value") return {Place::hidden};
      if (key == "name") return {Place::labels};
      break;
    case Place::condition:
      if (key == "type" || key == "status") return {Place::labels};
      break;
    default: break;
  }
  if (is_container(value)) {
    if (const std::optional<Place> place = place_of_shape(traits.role, value))
      return {*place,
              parent_.suggests == Suggests::credential ? parent_.suggests : Suggests::nothing};
  } else if (traits.role == Role::opaque) {
    return {Place::hidden};
  }
  return parent_.place == Place::typed ? in_typed(key, traits, value)
                                       : in_free_form(key, traits, value);
}

Position MemberPositions::in_typed(std::string_view key, KeyTraits traits, Json value) {
  switch (traits.role) {
    case Role::data: return {Place::user_keys};
    case Role::env:
    case Role::command:
    case Role::free_form: return {Place::free_form};
    case Role::quota: return {Place::labels};
    case Role::key: return {};
    case Role::value:
      if (suggestion(traits) == Suggests::credential) return {Place::hidden};
      return {};
    default: break;
  }
  if (is_container(value)) return {};
  if (traits.suggests == Suggests::credential) return {Place::free_form, Suggests::credential};
  return {key == "note" || key.ends_with("essage") ? Place::message : Place::typed};
}

Position MemberPositions::in_free_form(std::string_view key, KeyTraits traits, Json value) {
  const bool is_status = parent_.place == Place::status || parent_.place == Place::condition ||
                         parent_.place == Place::message;
  if (parent_.place == Place::user_keys && value.is_text()) {
    if (traits.role == Role::message) return {Place::message};
    if (traits.role == Role::embedded_json) return {Place::embedded_json};
    const bool is_secret =
        parent_.suggests == Suggests::credential && traits.suggests != Suggests::name;
    return {Place::free_form, is_secret ? Suggests::credential : traits.suggests};
  }
  if (traits.role == Role::type_name) return {Place::free_form, Suggests::name};
  if (is_field_path(key, value.text())) return {Place::message};
  if (is_status && traits.role == Role::conditions) return {Place::condition};
  // Conditions may be a map by type.
  if (parent_.place == Place::condition && value["status"]) return {Place::condition};
  if (is_status && !value.is_object() && is_message_key(key)) return {Place::message};
  if (is_status && consists_of(value.text(), is_letter) && is_state_key(key))
    return {Place::status, Suggests::setting};
  const Suggests suggests = suggestion(traits);
  if (traits.role == Role::reference && value.is_object()) return {Place::reference, suggests};
  return {is_status || traits.role == Role::status ? Place::status : Place::free_form, suggests};
}

Suggests MemberPositions::suggestion(KeyTraits traits) {
  const bool is_value = traits.role == Role::value || traits.role == Role::data;
  if (traits.role == Role::key || is_value) read_siblings();
  if (is_value && names_credential_) return Suggests::credential;
  if (traits.role == Role::key) {
    const bool is_reference =
        parent_.place == Place::reference && (has_name_ || parent_.suggests == Suggests::name);
    if (is_reference || key_is_name_) return Suggests::name;
  }
  const bool describes = traits.suggests == Suggests::name || traits.suggests == Suggests::setting;
  return parent_.suggests == Suggests::credential && !describes ? Suggests::credential
                                                                : traits.suggests;
}

void MemberPositions::read_siblings() {
  static const WordSet labels("name Name key Key path variable header param option field id type");
  static const WordSet marks("secret secure sensitive masked");
  if (has_read_siblings_) return;
  has_read_siblings_ = true;
  object_.each_member([this](std::string_view key, Json value) {
    has_name_ |= key == "name" || key == "secretName";
    key_is_name_ |= key == "value" || key == "Value" || key == "operator" || key == "effect" ||
                    (key == "path" && value.text().find('/') != 0);
    names_credential_ |= marks.has(key) && value.scalar() == "true";
    if (value.is_text() && labels.has(last_word(key)) && !includes(value.text(), hidden_marker))
      names_credential_ |= traits_of(value.text()).suggests == Suggests::credential;
  });
}

}  // namespace recount::capture::redaction
