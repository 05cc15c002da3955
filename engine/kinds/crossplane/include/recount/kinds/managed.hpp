#pragma once

// The Crossplane managed resource kind: its events, its data, and the functions that decide what a
// reconcile pass does.

#include <chrono>

#include <recount/kinds/crossplane.hpp>

namespace recount::crossplane {

// A managed resource represents one resource in an external system, such as a storage bucket.
// <recount/kinds/provider.hpp> has a reconciler for it.
struct Managed {
  static constexpr std::string_view kind = "crossplane.io/Managed";

  enum class DeletionPolicy : std::uint8_t { remove, orphan };
  friend constexpr auto names(DeletionPolicy /*unused*/) { return std::array{"Delete", "Orphan"}; }

  // Management policies: any of "Observe", "Create", "Update", "Delete" and "LateInitialize", or
  // "*" for all of them.
  using Policies = std::vector<std::string>;

  struct Specified {
    static constexpr Tag tag{"Specified"};
    static constexpr bool changes_spec = true;

    Parameters parameters;
    // The name of an existing external resource, or the name to give to a new one.
    std::string external_name;
    bool paused = false;
    Policies policies{"*"};
    std::optional<DeletionPolicy> deletion_policy;

    RECOUNT_FIELDS(parameters, external_name, paused, policies, deletion_policy)
    bool operator==(const Specified&) const = default;
  };

  // Sets the finalizers of other controllers. While there are any, neither the external resource
  // nor the managed resource is deleted.
  struct Finalizers {
    static constexpr Tag tag{"Finalizers"};

    std::vector<std::string> others;

    RECOUNT_FIELDS(others)
  };

  // The times of the latest attempt to create the external resource, which Crossplane keeps in its
  // `external-create-*` annotations. `pending` is stored before the provider is asked to create. If
  // no result follows, the resource halts. To resume, find out whether the external resource was
  // created, and then send this event with no marks set.
  struct CreateMarks {
    static constexpr Tag tag{"CreateMarks"};

    std::optional<Time> pending;
    std::optional<Time> succeeded;
    std::optional<Time> failed;

    // Whether a create was started and its result was never recorded.
    [[nodiscard]] bool is_incomplete() const { return pending > succeeded && pending > failed; }

    RECOUNT_FIELDS(pending, succeeded, failed)
    bool operator==(const CreateMarks&) const = default;
  };

  // The Ready condition, as the provider determines it.
  struct Verdict {
    bool ready = false;
    std::string reason;
    std::string message;

    static Verdict available() { return {.ready = true, .reason = "Available"}; }
    static Verdict creating() { return {.reason = "Creating"}; }
    static Verdict unavailable(std::string why = {}) {
      return {.reason = "Unavailable", .message = std::move(why)};
    }

    RECOUNT_FIELDS(ready, reason, message)
  };

  // What the provider found in the external system.
  struct Observation {
    bool exists = false;
    bool up_to_date = true;
    std::optional<Verdict> verdict;  // without a verdict, the resource never becomes Ready
    Parameters defaults;             // late-initializes the parameters that the spec lacks

    RECOUNT_FIELDS(exists, up_to_date, verdict, defaults)
  };

  // The action that a pass should take or, in `Reconciled`, the action that it took.
  enum class Course : std::uint8_t {
    // Observe the external resource, and then call `course_of` again. A pass that ends with this
    // course has failed.
    observe,
    pause,
    reject_policies,
    halt,  // the result of an earlier create is unknown
    miss,  // the only policy is Observe, and the external resource does not exist
    wait,  // for a new external resource to appear, or for other finalizers to be removed
    create,
    keep,  // leave the external resource as it is
    update,
    remove,
    release,  // remove the controller's own finalizer
  };
  friend constexpr auto names(Course /*unused*/) {
    return std::array{"observe", "pause", "reject policies", "halt",   "miss",   "wait",
                      "create",  "keep",  "update",          "delete", "release"};
  }

  // The result of one pass of the managed resource's reconciler.
  struct Reconciled {
    static constexpr Tag tag{"Reconciled"};
    static constexpr bool observes_spec = true;

    Course course{};
    std::optional<Observation> observation;
    std::optional<Failure> failure;
    std::string created_name;  // the external name, if the provider chose it
    // The generation that the pass read. Set it if the spec may have changed during the pass.
    std::optional<Generation> generation;

    RECOUNT_FIELDS(course, observation, failure, created_name, generation)
  };

  // A managed resource as a capture shows it. Not public.
  struct Observed {
    static constexpr Tag tag{"Observed"};

    detail::ObservedFields appearance;
    CreateMarks marks;

    RECOUNT_FIELDS(appearance, marks)
  };

  using Events =
      recount::Events<Specified, DeletionStarted, Finalizers, CreateMarks, Reconciled, Observed>;
  using Summary = Standing;

  // Every field except `created_name` is public.
  struct Data {
    Specified spec;
    Common common;
    std::vector<std::string> finalizers;
    CreateMarks marks;
    std::string created_name;

    [[nodiscard]] const std::string& external_name() const {
      return spec.external_name.empty() ? created_name : spec.external_name;
    }

    RECOUNT_FIELDS(spec, common, finalizers, marks, created_name)
    bool operator==(const Data&) const = default;
  };

  static const Definition definition;
};

// The settings of a provider that affect how its managed resources are reconciled.
struct ProviderOptions {
  bool management_policies = true;  // whether the management policies feature is enabled
  // The sets of policies that the provider accepts. If empty, Crossplane's default sets apply.
  std::vector<Managed::Policies> supported_policies;
  // Set this if a create can safely be repeated. A create with an unknown result then does not halt
  // the resource.
  bool deterministic_names = false;
  // How long a newly created external resource may take to appear before it is created again.
  Duration creation_grace = std::chrono::seconds(30);
  Duration poll_interval = std::chrono::minutes(1);
};

// Decides what a pass does. Call the first overload at the start of a pass. If it returns
// `Course::observe`, observe the external resource and call the second. Both are pure functions.
[[nodiscard]] Managed::Course course_of(const Managed::Data& data, const ProviderOptions& options);
[[nodiscard]] Managed::Course course_of(const Managed::Data& data, const ProviderOptions& options,
                                        const Managed::Observation& observation, Time now);

}  // namespace recount::crossplane
