#include <recount/kinds/provider.hpp>

#include <exception>

#include "engine/kinds/crossplane/machine/management_policies.hpp"

namespace recount::crossplane {
namespace {

using Course = Managed::Course;

// Runs one reconcile pass: it calls the provider, collects the result and sends it. It points to
// its arguments, and is used for a single call of `run`.
class ManagedPass {
 public:
  ManagedPass(Pass<Managed>& pass, Provider& provider, const ProviderOptions& options)
      : pass_(&pass),
        provider_(&provider),
        options_(&options),
        spec_(pass.data.spec),
        external_{pass.name, pass.handle.incarnation(), spec_.parameters, pass.data.external_name(),
                  pass.stop} {}

  Next run() {
    result_.course = course_of(pass_->data, *options_);
    if (result_.course == Course::observe) observe();
    if (result_.course == Course::create) return create();
    if (result_.course == Course::keep || result_.course == Course::update) late_initialize();
    if (result_.course == Course::update)
      try_stage(Stage::update, [this] { provider_->update(external_); });
    if (result_.course == Course::remove)
      try_stage(Stage::remove, [this] { provider_->remove(external_); });
    pass_->send(result_);
    return schedule_next();
  }

 private:
  // Runs `work`, and records an exception as the failure of the pass. Returns whether the pass has
  // had no failure.
  bool try_stage(Stage stage, const std::function<void()>& work) {
    try {
      work();
    } catch (const CreationInDoubt& error) {
      result_.failure = {.stage = stage == Stage::create ? Stage::mark_creation : stage,
                         .error = error.what()};
    } catch (const std::exception& error) {
      result_.failure = {.stage = stage, .error = error.what()};
    }
    return !result_.failure;
  }

  void observe() {
    Managed::Observation observation;
    if (try_stage(Stage::connect, [&] { provider_->connect(external_); }) &&
        try_stage(Stage::observe, [&] { observation = provider_->observe(external_); })) {
      result_.course = course_of(pass_->data, *options_, observation, pass_->engine.now());
      result_.observation = std::move(observation);
    }
  }

  Next create() {
    // The pending mark must be durable before the provider is called. This send throws if the
    // resource was paused or changed since the pass began, and then nothing is created.
    pass_->send(Managed::CreateMarks{.pending = pass_->engine.now()});
    try_stage(Stage::create, [this] { result_.created_name = provider_->create(external_); });
    // Send through the handle, which does not check for conflicts. If the result were lost because
    // of a concurrent change, the resource would halt.
    result_.generation = pass_->status.generation;
    pass_->handle.send(result_).check();
    return result_.failure ? Next::backoff() : Next::again();
  }

  void late_initialize() {
    if (!result_.observation || !allows(spec_, *options_, "LateInitialize")) return;
    spec_.parameters.insert(result_.observation->defaults.begin(),
                            result_.observation->defaults.end());
    if (spec_ != pass_->data.spec) pass_->send(spec_);
  }

  [[nodiscard]] Next schedule_next() const {
    if (result_.failure) return Next::backoff();
    switch (result_.course) {
      case Course::keep:
      case Course::update: return Next::after(options_->poll_interval);
      case Course::release: return Next::again();
      case Course::remove: return pass_->status.is_in("Deleting") ? Next::backoff() : Next::again();
      case Course::miss:
      case Course::wait: return Next::backoff();
      default: return Next::done();  // nothing to do until the resource is changed
    }
  }

  Pass<Managed>* pass_;
  Provider* provider_;
  const ProviderOptions* options_;
  Managed::Specified spec_;
  External external_;
  Managed::Reconciled result_;
};

}  // namespace

Next ManagedReconciler::operator()(Pass<Managed>& pass) const {
  if (!pass.status.is_in("Released")) return ManagedPass(pass, *provider_, options_).run();
  if (pass.data.finalizers.empty()) pass.handle.remove(pass.version).check();
  return Next::done();
}

}  // namespace recount::crossplane
