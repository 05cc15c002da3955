#include "tests/scenarios/cluster.hpp"

#include <algorithm>
#include <ranges>
#include <stdexcept>

#include "engine/capture/kube/object.hpp"

namespace recount::test {

using nlohmann::json;

void Cluster::define(const std::vector<std::string>& words) {
  definitions_[words.at(0)] = {words.begin() + 1, words.end()};
}

void Cluster::step(const std::vector<std::string>& words) {
  now_ = "2026-01-01T" + words.at(0) + 'Z';
  const std::string& verb = words.at(1);
  const std::string& key = words.at(2);
  const std::string number = std::to_string(++steps_);
  const bool is_new =
      verb == "create" || verb == "refuse" || (verb == "update" && !objects_.contains(key));
  json object = is_new ? json() : objects_.at(key);
  if (is_new) {
    const std::string kind = key.substr(0, key.find('/'));
    object = {{"kind", kind},
              {"apiVersion", "v1"},
              {"metadata",
               {{"namespace", "demo"},
                {"name", key.substr(kind.size() + 1)},
                {"uid", "uid-" + number},
                {"creationTimestamp", now_}}}};
    if (definitions_.contains(kind)) apply(object, kind);
  }
  const json old_spec = object.value("spec", json());
  user_.clear();
  for (const std::string& setting : words | std::views::drop(3)) {
    if (setting.starts_with("by=")) {
      user_ = setting.substr(3);
    } else {
      apply(object, setting);
    }
  }
  json& metadata = object["metadata"];
  metadata["resourceVersion"] = number;
  if (!is_new && metadata.contains("generation") && object.value("spec", json()) != old_spec) {
    metadata["generation"] = metadata["generation"].get<int>() + 1;
  }

  if (verb == "refuse") {
    log("create", 403, object,
        {{"kind", "Status"}, {"status", "Failure"}, {"message", object.value("error", "")}});
  } else if (verb == "delete") {
    log(verb, 200, object,
        {{"kind", "Status"}, {"status", "Success"}, {"details", {{"uid", metadata["uid"]}}}});
    objects_.erase(key);
  } else if (verb == "create" || verb == "update") {
    log(verb, verb == "create" ? 201 : 200, object, object);
    objects_[key] = object;
  } else {
    throw std::invalid_argument("there is no step called " + verb);
  }
}

// NOLINTNEXTLINE(misc-no-recursion): definitions may use definitions
void Cluster::apply(json& object, const std::string& setting) const {
  const std::size_t equals = setting.find('=');
  const std::string name = setting.substr(0, equals);
  const std::string text = equals == std::string::npos ? "" : setting.substr(equals + 1);
  if (const auto defined = definitions_.find(name); defined != definitions_.end()) {
    for (std::string part : defined->second) {
      if (const std::size_t placeholder = part.find("$1"); placeholder != std::string::npos)
        part.replace(placeholder, 2, text);
      apply(object, part);
    }
  } else if (equals == std::string::npos) {
    throw std::invalid_argument(name + " is not defined");
  } else if (name == "owner") {
    const json& owner = objects_.at(text);
    object["metadata"]["ownerReferences"] = json::array({{{"apiVersion", owner["apiVersion"]},
                                                          {"kind", owner["kind"]},
                                                          {"name", owner["metadata"]["name"]},
                                                          {"uid", owner["metadata"]["uid"]},
                                                          {"controller", true}}});
  } else {
    std::string pointer = '/' + name;
    std::ranges::replace(pointer, '.', '/');
    const json parsed = json::parse(text, nullptr, false);
    object[json::json_pointer(pointer)] =
        parsed.is_discarded() ? json(text == "$now" ? now_ : text) : parsed;
  }
}

void Cluster::log(const std::string& verb, int code, const json& request, const json& response) {
  const json target{{"resource", capture::plural_of(request["kind"].get<std::string>())},
                    {"apiGroup", capture::group_of(request["apiVersion"].get<std::string>())},
                    {"namespace", request["metadata"]["namespace"]},
                    {"name", request["metadata"]["name"]}};
  json record{{"auditID", std::to_string(steps_)},
              {"stage", "ResponseComplete"},
              {"verb", verb},
              {"stageTimestamp", now_},
              {"objectRef", target},
              {"responseStatus", {{"code", code}}},
              {"requestObject", request},
              {"responseObject", response}};
  if (!user_.empty()) record["user"]["username"] = user_;
  audit_log_ += record.dump() + '\n';
}

}  // namespace recount::test
