#pragma once

// Walks a machine with events that it makes up from their fields:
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

#include <recount/kind.hpp>
#include <recount/rules.hpp>

namespace recount {

namespace detail {

// What an explorer needs, with the types erased.
struct Invariant {
  std::string name;
  const Definition* machine = nullptr;
  std::function<bool(const void* data, const Status& status)> holds;
};
struct Example {
  const Definition* machine = nullptr;
  std::size_t event = 0;
  std::string bytes;
};

}  // namespace detail

struct Exploration {
  struct Breach {
    std::string invariant;
    std::vector<std::string> steps;  // that break it; none of them can be left out
  };

  // Of the machine that was explored, and not of its children.
  std::vector<std::string> states_never_reached;
  std::vector<std::string> rows_never_taken;
  std::size_t rows = 0;
  // Also if a machine throws, or its data does not survive being stored.
  std::vector<Breach> broken;
};

std::ostream& operator<<(std::ostream& out, const Exploration& found);

// Its resource gets a few children of each kind that it hears of, and they get theirs. They are
// sent events and are removed, and time passes. A walk that took a new row is taken up again.
class Explorer {
 public:
  struct Options {
    unsigned seed = 1;
    std::size_t walks = 500;
    std::size_t steps = 40;          // that each walk adds
    std::vector<std::string> words;  // texts that matter to its guards
    std::vector<std::string> profiles;
    bool observes = false;  // some walks are then of resources in a capture
  };

  Explorer(const Definition& machine, Options options)
      : machine_(&machine), options_(std::move(options)) {}
  template <class Kind>
  [[nodiscard]] static Explorer of(Options options) {
    return {Kind::definition, std::move(options)};
  }
  template <class Kind>
  [[nodiscard]] static Explorer of() {
    return of<Kind>(Options());
  }

  // `holds(data, status)` is asked of each resource of that kind, after each step.
  template <class Kind>
  Explorer& invariant(std::string name, auto holds) {
    return invariant(
        {std::move(name), &Kind::definition, [holds](const void* data, const Status& status) {
           return holds(*static_cast<const typename Kind::Data*>(data), status);
         }});
  }
  Explorer& invariant(detail::Invariant erased) {
    invariants_.push_back(std::move(erased));
    return *this;
  }

  // For an event that chance would not find, or whose fields store themselves.
  template <class Kind, class Event>
  Explorer& example(const Event& event) {
    static_assert(Kind::Events::template has<Event>, "recount: this kind has no such event");
    constexpr std::size_t position = Kind::Events::template position<Event>;
    examples_.push_back(
        {&Kind::definition, position, Kind::definition.events[position].encode(&event)});
    return *this;
  }

  // The same options give the same result.
  [[nodiscard]] Exploration run() const;

 private:
  const Definition* machine_;
  Options options_;
  std::vector<detail::Invariant> invariants_;
  std::vector<detail::Example> examples_;
};

}  // namespace recount
