#pragma once

#include <string_view>
#include <vector>

#include <recount/detail/definition.hpp>

namespace recount {

// The machines that a program has, and the profiles under which they run. A journal's other
// resources can still be read, from what its writer recorded.
class Rules {
 public:
  // Those kinds, and the kinds of their children.
  template <class... Kind>
  [[nodiscard]] static Rules of() {
    Rules rules;
    (rules.add(Kind::definition), ...);
    return rules;
  }

  // Throws UsageError if another machine has the same name.
  Rules& add(const Definition& machine);
  // Throws UsageError, which lists the choices, if no machine has that profile, or if it excludes
  // one that was chosen before.
  Rules& choose(std::string_view profile);

  // In order of name.
  [[nodiscard]] const std::vector<const Definition*>& machines() const { return machines_; }
  [[nodiscard]] const Definition* find(std::string_view machine) const;
  [[nodiscard]] bool has_chosen(std::string_view profile) const;

 private:
  std::vector<const Definition*> machines_;
  std::vector<const Profile*> chosen_;
};

}  // namespace recount
