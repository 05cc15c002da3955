#pragma once

#include <recount/kinds/generic.hpp>
#include <recount/kinds/managed.hpp>

namespace recount::crossplane {

// Is Ready when all of its children are, and Synced when its own last pass did its job, whatever
// theirs did. Its children link to it.
struct Composite {
  static constexpr std::string_view kind = "crossplane.io/Composite";

  struct Specified {
    static constexpr Tag tag{"Specified"};
    static constexpr bool changes_spec = true;

    Parameters parameters;
    bool paused = false;

    RECOUNT_FIELDS(parameters, paused)
    bool operator==(const Specified&) const = default;
  };

  // A child that the composition wants.
  struct Desired {
    std::string role;  // its name in the composition, and in messages
    Name resource;
    std::optional<bool> ready;  // if not given: whether it is linked and has Ready=True
    bool applied = true;        // false if it was rejected as invalid

    RECOUNT_FIELDS(role, resource, ready, applied)
  };

  // One of a type that Crossplane keeps for itself is dropped.
  struct Custom {
    Condition condition;
    bool for_claim = false;

    RECOUNT_FIELDS(condition, for_claim)
  };

  struct Reconciled {
    static constexpr Tag tag{"Reconciled"};
    static constexpr bool observes_spec = true;

    std::optional<std::vector<Desired>> children;  // if not given, all that are linked
    std::optional<bool> ready;                     // overrides them
    std::vector<Custom> conditions;
    std::optional<bool> responsive;  // false while its watches are being throttled
    std::optional<Failure> failure;

    RECOUNT_FIELDS(children, ready, conditions, responsive, failure)
  };

  struct Observed {
    static constexpr Tag tag{"Observed"};

    detail::ObservedFields appearance;
    std::optional<std::vector<detail::ChildReference>> references;

    RECOUNT_FIELDS(appearance, references)
  };

  using Events = recount::Events<Specified, DeletionStarted, Reconciled, Observed, Child<Managed>,
                                 Child<Composite>, Child<generic::Object>>;
  using Summary = Standing;

  // Only `spec` and `common` are public.
  struct Data {
    Specified spec;
    Common common;
    std::vector<std::string> claim_condition_types;

    RECOUNT_FIELDS(spec, common, claim_condition_types)
    bool operator==(const Data&) const = default;
  };

  static const Definition definition;
};

}  // namespace recount::crossplane
