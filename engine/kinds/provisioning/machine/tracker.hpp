#pragma once

// How a request's conditions follow its children. Nothing here can tell whether the input is valid,
// which is why invalid input cannot stop it.

#include <recount/kinds/provisioning_request.hpp>

namespace recount::provisioning {

using detail::Edition;

// Writes to a request's standing, as of one moment.
class Tracker {
 public:
  // A condition that changes is dated now, or `undated` if that is of something older than the
  // capture.
  Tracker(Request::Data& data, std::optional<Time> now, bool undated = false)
      : data_(&data), standing_(&data.standing), now_(now), undated_(undated) {}

  void set(Stage stage, Truth status, std::string_view reason, std::string_view message = {});
  // Only the rules of 2026 have a phase.
  void set_phase(Phase phase, std::string_view details);

  void follow_hardware();
  // Returns whether the hardware has caught up with its configuration.
  bool follow_hardware_config();
  // The installation, and then the policies.
  void follow_cluster();
  void follow_installation();
  void follow_policies();

 private:
  [[nodiscard]] bool uses_2026_rules() const { return data_->edition == Edition::of_2026; }
  void copy_condition(Stage stage, const Condition& source);
  void copy_hardware(Stage stage, const Condition& source);
  // For want of the child that would tell. Returns false for a driven request.
  bool take_from_report(Stage stage);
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

// When the limit on the installation, or on the configuration, runs out.
[[nodiscard]] std::optional<Time> deadline_of(const Request::Data& data, Stage stage);

}  // namespace recount::provisioning
