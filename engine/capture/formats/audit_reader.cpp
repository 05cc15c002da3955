#include "engine/capture/formats/audit_reader.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>

#include <fmt/core.h>

#include "engine/capture/kube/cluster_label.hpp"
#include "engine/capture/kube/object.hpp"
#include "engine/capture/redaction/credentials.hpp"

namespace recount::capture {
namespace {

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool is_write_verb(std::string_view verb) {
  return is_one_of(verb, {"create", "update", "patch", "delete", "deletecollection"});
}

// The value of a parameter in the URI's query, if the parameter is present.
std::optional<std::string_view> query_parameter(std::string_view uri, const std::string& name) {
  for (const char separator : {'?', '&'}) {
    const std::size_t start = uri.find(separator + name + '=');
    if (start == std::string_view::npos) continue;
    uri.remove_prefix(start + name.size() + 2);
    return uri.substr(0, uri.find('&'));
  }
  return std::nullopt;
}

// Interprets one API call. It fills in `observation_` step by step, and adds it to the spool once
// for each object that the call changed.
class AuditRecordReader {
 public:
  AuditRecordReader(const ApiCall& call, Observation location, const AdapterRegistry& adapters,
                    Spool& spool, ImportStats& stats)
      : call_(&call),
        verb_(call.verb),
        subresource_(call.subresource),
        request_(call.request.is_text() ? Json() : call.request),
        response_(call.response.is_text() ? Json() : call.response),
        observation_(std::move(location)),
        adapters_(&adapters),
        spool_(&spool),
        stats_(&stats) {}

  void read() {
    if (is_dry_run()) return stats_->skip("a dry run");
    describe_request();
    const std::int64_t code = call_->code.value_or(
        response_["status"].text() == "Failure" ? response_["code"].integer().value_or(500) : 200);
    if (code >= 300) return read_failure(code);
    if (observation_.plural == "events") return read_event();
    if (code < 200 || is_review() ||
        is_one_of(subresource_, {"token", "exec", "attach", "portforward", "proxy"})) {
      return stats_->skip(reason_no_object);
    }
    observation_.is_creation = code == 201 && subresource_.empty();
    read_success();
  }

 private:
  [[nodiscard]] Json delete_options() const {
    if (subresource_ == "eviction") return request_["deleteOptions"];
    return verb_.starts_with("delete") ? request_ : Json();
  }

  // An access review is a question to the API server. A custom resource may have such a name too.
  [[nodiscard]] bool is_review() const {
    if (!observation_.plural.ends_with("reviews") || verb_ != "create") return false;
    const Json metadata = response_["metadata"];
    return response_ ? !metadata["uid"] && !metadata["resourceVersion"] : call_->name.empty();
  }

  [[nodiscard]] bool is_dry_run() const {
    return !query_parameter(call_->uri, "dryRun").value_or("").empty() ||
           !delete_options()["dryRun"].items().empty();
  }

  [[nodiscard]] bool is_forced() const {
    return delete_options()["gracePeriodSeconds"].integer() == 0 ||
           query_parameter(call_->uri, "gracePeriodSeconds") == "0";
  }

  void describe_request() {
    observation_.source = CaptureType::audit;
    observation_.requested = call_->received.time();
    const std::optional<Time> completed = call_->completed.time();
    if (const std::optional<Time> time = completed ? completed : observation_.requested) {
      observation_.stamp = {.time = *time, .timing = Timing::measured};
      observation_.requested = observation_.requested.value_or(*time);
    } else if (call_->completed) {
      stats_->warn(observation_.where() + ": the time \"" +
                   without_credentials(call_->completed.scalar()) +
                   "\" is not in RFC 3339, so it is not used");
    }
    observation_.audit_id = call_->id.scalar();
    observation_.user = call_->impersonated_user.empty()
                            ? std::string(call_->user)
                            : fmt::format("{} (through {})", call_->impersonated_user, call_->user);
    observation_.verb = verb_;
    observation_.subresource = subresource_;
    observation_.plural = call_->plural;
    observation_.name = {.group = std::string(call_->group),
                         // The audit log gives a Namespace its own name as its namespace.
                         .space = observation_.plural == "namespaces" ? "" : call_->space,
                         .name = call_->name};
  }

  // The request to create an Event has all that the response would have.
  void read_event() {
    const Json event = !response_ && verb_ == "create" ? request_ : response_;
    if (event["kind"].text() != "Event" || !event["metadata"]["name"] || verb_ == "delete")
      return stats_->skip(reason_no_object);
    observation_.name = {.kind = "Event"};
    identify(event);
    observation_.version = event["metadata"]["resourceVersion"].scalar();
    add(Form::event, event);
  }

  void read_success() {
    const std::string_view kind = response_["kind"].text();
    if (verb_ == "deletecollection") return read_deleted_collection();
    if (verb_ == "delete" && kind == "Status") return read_removal(response_);
    if (!response_["metadata"]["name"] ||
        is_one_of(kind, {"Status", "Table", "Binding", "Eviction"}))
      return verb_ == "delete" || subresource_ == "eviction" ? read_deletion_without_object()
                                                             : read_write_without_object();
    identify(response_);
    observation_.version = response_["metadata"]["resourceVersion"].scalar();
    if (kind == "Scale") return add(Form::scale, response_);
    const bool partial = kind == "PartialObjectMetadata";
    if (!partial) set_kind(kind, response_["apiVersion"]);
    if (is_gone(response_)) return add(Form::removal, response_);
    add(partial ? Form::metadata : Form::object, response_);
  }

  // The API server answers a delete with a Status only if the object is gone.
  void read_removal(Json status) {
    observation_.uid = status["details"]["uid"].scalar();
    add(Form::removal);
  }

  // Even level Metadata logs a Status. Without one, only the object can tell whether it is gone.
  void read_deletion_without_object() {
    if (observation_.name.name.empty()) return stats_->skip(reason_no_object);
    observation_.content = Content::omitted;
    if (verb_ == "delete" && call_->status["details"]["uid"]) return read_removal(call_->status);
    const bool always_forces =
        is_kubelet(call_->user) || call_->user.ends_with("pod-garbage-collector");
    add(is_forced() || always_forces ? Form::removal : Form::deleting);
  }

  void read_write_without_object() {
    // A Lease is renewed every few seconds, and has nothing that an answer uses.
    if (call_->group == "coordination.k8s.io" && verb_ != "create")
      return stats_->skip(reason_content_not_logged);
    if (observation_.name.name.empty() && verb_ == "create")
      observation_.name.name = request_["metadata"]["name"].scalar();
    if (observation_.name.name.empty() && response_) return stats_->skip(reason_no_object);
    observation_.form = Form::unseen;
    // These hold credentials, so no policy should log their content.
    const bool is_secret = (call_->group.empty() && call_->plural == "secrets") ||
                           is_one_of(call_->group, {"oauth.openshift.io", "route.openshift.io"});
    const bool is_too_large =
        is_too_large_placeholder(call_->response) || is_too_large_placeholder(call_->request);
    // The request of a creation lacks the uid, the defaults and often the name.
    if (request_ && !is_secret && !is_too_large &&
        (verb_ != "create" || subresource_ == "binding") && !observation_.is_creation) {
      if (verb_ == "update" && (subresource_.empty() || subresource_ == "status"))
        observation_.name.kind = request_["kind"].scalar();
      observation_.uid = subresource_ == "scale" ? "" : request_["metadata"]["uid"].scalar();
      return spool_->add_request(std::move(observation_),
                                 {.body = request_.json(),
                                  .uri = std::string(call_->uri),
                                  .user_agent = std::string(call_->user_agent)});
    }
    if (is_too_large) {
      stats_->omissions.add(observation_.file, Omission::too_large);
    } else if (!is_secret && subresource_ != "binding") {
      const bool is_aggregated = call_->level == "RequestResponse" && !request_ && !response_;
      stats_->omissions.add(observation_.file,
                            is_aggregated ? Omission::aggregated : Omission::no_content);
    }
    observation_.content = Content::omitted;
    add(Form::unseen);
  }

  // Whether this write removed the object. A write that clears the last finalizer or ends the grace
  // period is the removal.
  [[nodiscard]] bool is_gone(Json object) const {
    if (is_deleting(object)) return is_deletion_complete(observation_.name, object);
    return verb_ == "delete" && !has_finalizers(observation_.name, object);
  }

  // Cloud Logging leaves out the query. The namespace controller never gives a selector.
  [[nodiscard]] bool may_have_selector() const {
    if (call_->is_from_cloud_logging) return !call_->user.ends_with("namespace-controller");
    return std::ranges::any_of(std::array{"labelSelector", "fieldSelector", "limit"},
                               [this](const char* name) {
                                 return !query_parameter(call_->uri, name).value_or("").empty();
                               });
  }

  // The response to a deletecollection lists the objects as they were before the request. Without
  // that list, the observation has no name, and stands for every object of the kind in the
  // namespace.
  void read_deleted_collection() {
    const std::string_view list = response_["kind"].text();
    if (!list.ends_with("List")) {
      observation_.name.name.clear();
      observation_.content = Content::omitted;
      if (may_have_selector()) return add(Form::unseen);
      return add(is_forced() ? Form::removal : Form::deleting);
    }
    if (list != "PartialObjectMetadataList") {
      set_kind(list.substr(0, list.size() - 4), response_["apiVersion"]);
    }
    const std::vector<Json> items = response_["items"].items();
    if (items.empty()) stats_->skip(reason_no_object);
    const auto has_grace_period = adapters_->adapter_for(observation_.name).has_grace_period;
    for (const Json item : items) {
      identify(item);
      const bool stays_terminating =
          has_finalizers(observation_.name, item) ||
          (has_grace_period != nullptr && has_grace_period(item) && !is_forced());
      observation_.form = stays_terminating ? Form::deleting : Form::removal;
      spool_->add(observation_);
    }
  }

  // Keeps only the failures that a controller would report in its status. Controllers silently
  // retry after a conflict or a missing object, and they give up on a namespace that is being
  // deleted. A refused eviction is kept too, because nothing else shows why a drain is stuck.
  void read_failure(std::int64_t code) {
    const Json status = response_["message"] ? response_ : call_->status;
    const bool is_eviction = subresource_ == "eviction";
    const bool reportable =
        (subresource_.empty() || is_eviction) && code != 404 && code != 409 &&
        std::ranges::none_of(status["details"]["causes"].items(), [](Json cause) {
          return cause["reason"].text() == "NamespaceTerminating";
        });
    if (reportable && (verb_ == "delete" || is_eviction) && !observation_.name.name.empty()) {
      return add(Form::refused_delete, status);
    }
    const Json owner = controller_of(request_);
    if (reportable && verb_ == "create" && owner) {
      set_kind(request_["kind"].text(), request_["apiVersion"]);
      observation_.child = observation_.name;
      observation_.name = {.group = group_of(owner["apiVersion"].text()),
                           .kind = owner["kind"].scalar(),
                           .space = observation_.name.space,
                           .name = owner["name"].scalar()};
      observation_.uid = owner["uid"].scalar();
      // For an owner of Kubernetes' own that has no machine, such as a Job, it is only evidence.
      if (adapters_->adapter_for(observation_.name).on_create_refused != nullptr ||
          observation_.name.group == "apps" || observation_.name.group == "batch")
        return add(Form::refused_create, status);
    }
    stats_->skip("a write that failed");
  }

  void identify(Json object) {
    const Json metadata = object["metadata"];
    observation_.name.name = metadata["name"].scalar();
    if (metadata["namespace"]) observation_.name.space = metadata["namespace"].scalar();
    observation_.uid = metadata["uid"].scalar();
  }

  void set_kind(std::string_view kind, Json api_version) {
    observation_.name.kind = kind;
    if (api_version) observation_.name.group = group_of(api_version.text());
  }

  // This is the last step, because it gives the observation away.
  void add(Form form, Json body = {}) {
    observation_.form = form;
    spool_->add(std::move(observation_), body);
  }

  const ApiCall* call_;
  std::string_view verb_;
  std::string_view subresource_;
  Json request_;
  Json response_;
  Observation observation_;
  const AdapterRegistry* adapters_;
  Spool* spool_;
  ImportStats* stats_;
};

}  // namespace

Json response_of_write(Json record) {
  if (record["auditID"])
    return is_write_verb(record["verb"].text()) ? record["responseObject"] : Json();
  const ApiCall call = read_api_call(record);
  return is_write_verb(call.verb) ? call.response : Json();
}

void read_audit_record(Json record, Observation location, const AdapterRegistry& adapters,
                       Spool& spool, ImportStats& stats) {
  const ApiCall call = read_api_call(record);
  if (location.platform == Platform::unknown) location.platform = platform_of(call);
  stats.omissions.add_record(location.file, location.platform);
  if (!is_write_verb(call.verb)) return stats.skip("a read, not a write");
  if (!call.is_complete) return stats.skip("an earlier stage of a request");
  if (location.cluster_label.empty()) location.cluster_label = cluster_label_of(record);
  AuditRecordReader(call, std::move(location), adapters, spool, stats).read();
}

}  // namespace recount::capture
