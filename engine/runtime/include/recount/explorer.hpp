#pragma once

// Property-based testing for machines. The Explorer sends a machine random events, which it
// generates from the fields of the event types, and checks invariants after each step:
//
//   const auto is_sane = [](const Pool::Data& pool, const Status&) { return pool.ready >= 0; };
//   const Exploration found = Explorer::of<Pool>().invariant<Pool>("it is sane", is_sane).run();
//   EXPECT_TRUE(found.broken.empty()) << found;

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <recount/detail/explorer_inputs.hpp>
#include <recount/kind.hpp>
#include <recount/rules.hpp>

namespace recount {

// The result of `Explorer::run`.
struct Exploration {
  // A broken invariant, with a way to reproduce it.
  struct Breach {
    std::string invariant;
    std::vector<std::string> steps;  // Shrunk, so that no single step can be left out.
  };

  // The coverage of the explored machine. The machines of its children are not included.
  std::vector<std::string> states_never_reached;
  std::vector<std::string> rows_never_taken;
  std::size_t rows = 0;  // The number of rows in the table.
  // One entry for each invariant that was broken. Besides the host's invariants, the explorer
  // checks that no machine throws, that no timer is dropped, and that all data survives a snapshot.
  std::vector<Breach> broken;
};

// Prints the coverage, and each broken invariant with its steps.
std::ostream& operator<<(std::ostream& out, const Exploration& found);

// Runs random sequences of steps, called walks, against one resource of a machine. The resource
// gets a few children of each kind that it has a Child<> event for, and those get children too. A
// step sends an event to one of these resources, removes a child, or lets time pass. A walk that
// reaches a new row becomes the start of later walks.
//
// An Explorer needs no engine. It has no lock, so configure it from one thread.
class Explorer {
 public:
  struct Options {
    unsigned seed = 1;
    std::size_t walks = 500;
    std::size_t steps = 40;  // How many steps each walk adds.
    // Strings to use in generated events. List those that the machine's guards look for.
    std::vector<std::string> words;
    std::vector<std::string> profiles;  // The profiles to choose, as with `Rules::choose`.
    // If true, some walks treat the resources as observed in a capture, and not as driven by a
    // host.
    bool observes = false;
  };

  // For a machine that is chosen at run time. Otherwise use `of`.
  Explorer(const Definition& machine, Options options)
      : machine_(&machine), options_(std::move(options)) {}
  // Creates an explorer for the machine of `Kind`.
  template <class Kind>
  [[nodiscard]] static Explorer of(Options options) {
    return {Kind::definition, std::move(options)};
  }
  template <class Kind>
  [[nodiscard]] static Explorer of() {
    return of<Kind>(Options());
  }

  // Adds an invariant. After each step, `holds(data, status)` must return true for every resource
  // of `Kind`, which may be the explored kind or the kind of a child.
  template <class Kind>
  Explorer& invariant(std::string name, auto holds) {
    return invariant(
        {std::move(name), &Kind::definition, [holds](const void* data, const Status& status) {
           return holds(*static_cast<const typename Kind::Data*>(data), status);
         }});
  }
  // The untyped form of the function above, for the library's own use.
  Explorer& invariant(detail::Invariant erased) {
    invariants_.push_back(std::move(erased));
    return *this;
  }

  // Adds an event for the walks to use beside generated ones. Use it for an event that chance would
  // not find, or for one with a field that has its own `serialize` and so cannot be generated.
  template <class Kind, class Event>
  Explorer& example(const Event& event) {
    static_assert(Kind::Events::template has<Event>, "recount: this kind has no such event");
    constexpr std::size_t position = Kind::Events::template position<Event>;
    examples_.push_back(
        {&Kind::definition, position, Kind::definition.events[position].encode(&event)});
    return *this;
  }

  // Runs all the walks on the calling thread. The same options, invariants and examples give the
  // same result. An exception from a machine is reported in the result, but an exception from an
  // invariant propagates.
  [[nodiscard]] Exploration run() const;

 private:
  const Definition* machine_;
  Options options_;
  std::vector<detail::Invariant> invariants_;
  std::vector<detail::Example> examples_;
};

}  // namespace recount
