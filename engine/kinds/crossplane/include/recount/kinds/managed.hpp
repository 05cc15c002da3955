#pragma once

#include <chrono>

#include <recount/kinds/crossplane.hpp>

namespace recount::crossplane {

// Stands for one external resource. <recount/kinds/provider.hpp> has a reconciler for it.
struct Managed {
  static constexpr std::string_view kind = "crossplane.io/Managed";

  enum class DeletionPolicy : std::uint8_t { remove, orphan };
  friend constexpr auto names(DeletionPolicy /*unused*/) { return std::array{"Delete", "Orphan"}; }

  // Some of "Observe", "Create", "Update", "Delete" and "LateInitialize", or "*" for all.
  using Policies = std::vector<std::string>;

  struct Specified {
    static constexpr Tag tag{"Specified"};
    static constexpr bool changes_spec = true;

    Parameters parameters;
    std::string external_name;  // of one that exists already, or that is to have this name
    bool paused = false;
    Policies policies{"*"};
    std::optional<DeletionPolicy> deletion_policy;

    RECOUNT_FIELDS(parameters, external_name, paused, policies, deletion_policy)
    bool operator==(const Specified&) const = default;
  };

  // All but its own controller's. It is not deleted while it has any.
  struct Finalizers {
    static constexpr Tag tag{"Finalizers"};

    std::vector<std::string> others;

    RECOUNT_FIELDS(others)
  };

  // `pending` is stored before the provider is asked to create. To let a halted resource go on,
  // find out what became of that, and then send this with no marks.
  struct CreateMarks {
    static constexpr Tag tag{"CreateMarks"};

    std::optional<Time> pending;
    std::optional<Time> succeeded;
    std::optional<Time> failed;

    [[nodiscard]] bool is_incomplete() const { return pending > succeeded && pending > failed; }

    RECOUNT_FIELDS(pending, succeeded, failed)
    bool operator==(const CreateMarks&) const = default;
  };

  // The provider's word on Ready.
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

  struct Observation {
    bool exists = false;
    bool up_to_date = true;
    std::optional<Verdict> verdict;  // without one, it never becomes Ready
    Parameters defaults;             // for the spec to take, where it has no value of its own

    RECOUNT_FIELDS(exists, up_to_date, verdict, defaults)
  };

  // What a pass is to do, or how far it got.
  enum class Course : std::uint8_t {
    observe,  // and then ask again. A pass that ends here has failed.
    pause,
    reject_policies,
    halt,  // nobody knows what became of a create
    miss,  // it is only to be observed, and does not exist
    wait,  // for a creation to show, or for other finalizers
    create,
    keep,
    update,
    remove,
    release,  // its finalizer
  };
  friend constexpr auto names(Course /*unused*/) {
    return std::array{"observe", "pause", "reject policies", "halt",   "miss",   "wait",
                      "create",  "keep",  "update",          "delete", "release"};
  }

  struct Reconciled {
    static constexpr Tag tag{"Reconciled"};
    static constexpr bool observes_spec = true;

    Course course{};
    std::optional<Observation> observation;
    std::optional<Failure> failure;
    std::string created_name;              // if the provider chose the external name
    std::optional<Generation> generation;  // that it read, if that may not be the present one

    RECOUNT_FIELDS(course, observation, failure, created_name, generation)
  };

  struct Observed {
    static constexpr Tag tag{"Observed"};

    detail::ObservedFields appearance;
    CreateMarks marks;

    RECOUNT_FIELDS(appearance, marks)
  };

  using Events =
      recount::Events<Specified, DeletionStarted, Finalizers, CreateMarks, Reconciled, Observed>;
  using Summary = Standing;

  // All but `created_name` is public.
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

struct ProviderOptions {
  bool management_policies = true;
  std::vector<Managed::Policies> supported_policies;  // if empty, those that Crossplane supports
  // A create can safely be repeated, so an unknown outcome need not halt the resource.
  bool deterministic_names = false;
  Duration creation_grace = std::chrono::seconds(30);  // in which a new one may not show yet
  Duration poll_interval = std::chrono::minutes(1);
};

// What a pass does before it has observed, and after. Both are pure.
[[nodiscard]] Managed::Course course_of(const Managed::Data& data, const ProviderOptions& options);
[[nodiscard]] Managed::Course course_of(const Managed::Data& data, const ProviderOptions& options,
                                        const Managed::Observation& observation, Time now);

}  // namespace recount::crossplane
