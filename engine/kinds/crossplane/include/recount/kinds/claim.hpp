#pragma once

#include <recount/kinds/composite.hpp>

namespace recount::crossplane {

// Asks for one composite, which links to it, and is Ready when that is.
struct Claim {
  static constexpr std::string_view kind = "crossplane.io/Claim";

  struct Specified {
    static constexpr Tag tag{"Specified"};
    static constexpr bool changes_spec = true;

    Parameters parameters;
    bool paused = false;
    bool foreground = false;  // once it is deleted, it waits for its composite to go

    RECOUNT_FIELDS(parameters, paused, foreground)
    bool operator==(const Specified&) const = default;
  };

  struct Reconciled {
    static constexpr Tag tag{"Reconciled"};
    static constexpr bool observes_spec = true;

    bool deleted_composite = false;  // it was this pass that asked for that
    std::optional<Failure> failure;

    RECOUNT_FIELDS(deleted_composite, failure)
  };

  struct Observed {
    static constexpr Tag tag{"Observed"};

    detail::ObservedFields appearance;
    std::optional<std::vector<detail::ChildReference>>
        references;  // its composite, once it is bound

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
