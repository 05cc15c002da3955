#pragma once

// Updates a request's conditions from its children. This code never checks whether the input is
// valid, which is why invalid input cannot stop the tracking.

#include <recount/kinds/provisioning_request.hpp>

namespace recount::provisioning {

using detail::Edition;

// Updates a request's Standing at one point in time. A Tracker lives only within one action, and
// the data must outlive it.
class Tracker {
 public:
  // A condition that changes gets `now` as its transition time. If `undated` is set, the change
  // happened before the capture, so the condition gets no time.
  Tracker(Request::Data& data, std::optional<Time> now, bool undated = false)
      : data_(&data), standing_(&data.standing), now_(now), undated_(undated) {}

  void set(Stage stage, Truth status, std::string_view reason, std::string_view message = {});
  // Does nothing under the 2024 rules, which have no phase.
  void set_phase(Phase phase, std::string_view details);

  // Each `follow_` function updates the conditions that depend on one kind of child.
  void follow_hardware();
  // Returns false while the hardware has not applied its latest configuration.
  bool follow_hardware_config();
  // Follows the installation, and then the policies.
  void follow_cluster();
  void follow_installation();
  void follow_policies();

 private:
  [[nodiscard]] bool uses_2026_rules() const { return data_->edition == Edition::of_2026; }
  void copy_condition(Stage stage, const Condition& source);
  void copy_hardware(Stage stage, const Condition& source);
  // Copies the stage's condition from the reported status, for use when the capture cannot show its
  // cause. Returns false if a host drives the request, which then has no reported status.
  bool take_from_report(Stage stage);
  // Sets the phase to failed or progressing if the stage's condition is present and not True.
  void set_phase_from(Stage stage);
  void mirror_instance();
  void check_installation_limit();
  void evaluate_policies();
  void await_policies(const std::string& message);
  [[nodiscard]] bool has_timed_out(Stage stage) const;
  [[nodiscard]] bool is_cluster_ready() const;

  Request::Data* data_;
  Standing* standing_;
  std::optional<Time> now_;
  bool undated_;
};

// Returns when the time limit of `stage` runs out. `stage` is the installation or the
// configuration. Returns nothing if the limit has not started, or under the 2024 rules.
[[nodiscard]] std::optional<Time> deadline_of(const Request::Data& data, Stage stage);

}  // namespace recount::provisioning
