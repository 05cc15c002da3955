#pragma once

// The Crossplane claim kind: its events and its data.

#include <recount/kinds/composite.hpp>

namespace recount::crossplane {

// A claim requests one composite, and is Ready when that composite is Ready. The composite is
// linked to the claim as its child.
struct Claim {
  static constexpr std::string_view kind = "crossplane.io/Claim";

  struct Specified {
    static constexpr Tag tag{"Specified"};
    static constexpr bool changes_spec = true;

    Parameters parameters;
    bool paused = false;
    // Whether deletion is in the foreground, so that the claim waits until its composite is gone.
    bool foreground = false;

    RECOUNT_FIELDS(parameters, paused, foreground)
    bool operator==(const Specified&) const = default;
  };

  // The result of one pass of the claim's reconciler.
  struct Reconciled {
    static constexpr Tag tag{"Reconciled"};
    static constexpr bool observes_spec = true;

    bool deleted_composite = false;  // this pass requested the deletion of the composite
    std::optional<Failure> failure;

    RECOUNT_FIELDS(deleted_composite, failure)
  };

  // A claim as a capture shows it. Not public.
  struct Observed {
    static constexpr Tag tag{"Observed"};

    detail::ObservedFields appearance;
    std::optional<std::vector<detail::ChildReference>>
        // The claim's composite, or nullopt if the claim is not bound yet.
        references;

    RECOUNT_FIELDS(appearance, references)
  };

  using Events =
      recount::Events<Specified, DeletionStarted, Reconciled, Observed, Child<Composite>>;

  struct Data {
    Specified spec;
    Common common;

    RECOUNT_FIELDS(spec, common)
    bool operator==(const Data&) const = default;
  };

  static const Definition definition;
};

}  // namespace recount::crossplane
