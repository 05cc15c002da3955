#pragma once

// The Crossplane composite kind: its events and its data.

#include <recount/kinds/generic.hpp>
#include <recount/kinds/managed.hpp>

namespace recount::crossplane {

// A composite is Ready when all of its children are Ready. It is Synced when its own last pass
// succeeded, whatever happened in the passes of its children. The composed resources are linked to
// the composite as its children.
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

  // A child that the composition asks for.
  struct Desired {
    std::string role;  // the child's name in the composition, which messages also use
    Name resource;
    // If not set, the child is ready if it is linked and has Ready=True.
    std::optional<bool> ready;
    bool applied = true;  // false if the child was rejected as invalid

    RECOUNT_FIELDS(role, resource, ready, applied)
  };

  // A custom condition that the composition returned. It is ignored if Crossplane reserves its
  // type, as it does Ready and Synced.
  struct Custom {
    Condition condition;
    bool for_claim = false;  // the claim copies the condition too

    RECOUNT_FIELDS(condition, for_claim)
  };

  // The result of one pass of the composite's reconciler.
  struct Reconciled {
    static constexpr Tag tag{"Reconciled"};
    static constexpr bool observes_spec = true;

    std::optional<std::vector<Desired>> children;  // if not set, all linked children are used
    std::optional<bool> ready;                     // if set, decides Ready instead of the children
    std::vector<Custom> conditions;
    std::optional<bool> responsive;  // false while the composite's watches are being throttled
    std::optional<Failure> failure;

    RECOUNT_FIELDS(children, ready, conditions, responsive, failure)
  };

  // A composite as a capture shows it. Not public.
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
