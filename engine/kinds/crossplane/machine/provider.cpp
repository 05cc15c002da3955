#include <recount/kinds/provider.hpp>

#include <exception>

#include "engine/kinds/crossplane/machine/management_policies.hpp"

namespace recount::crossplane {
namespace {

using Course = Managed::Course;

// One pass, from its first call to its last send.
class Attempt {
 public:
  Attempt(Pass<Managed>& pass, Provider& provider, const ProviderOptions& options)
      : pass_(&pass),
        provider_(&provider),
        options_(&options),
        spec_(pass.data.spec),
        external_{pass.name, pass.handle.incarnation(), spec_.parameters, pass.data.external_name(),
                  pass.stop} {}

  Next run() {
    done_.course = course_of(pass_->data, *options_);
    if (done_.course == Course::observe) observe();
    if (done_.course == Course::create) return create();
    if (done_.course == Course::keep || done_.course == Course::update) take_defaults();
    if (done_.course == Course::update)
      call(Stage::update, [this] { provider_->update(external_); });
    if (done_.course == Course::remove)
      call(Stage::remove, [this] { provider_->remove(external_); });
    pass_->send(done_);
    return next();
  }

 private:
  bool call(Stage stage, const std::function<void()>& work) {
    try {
      work();
    } catch (const CreationInDoubt& error) {
      done_.failure = {.stage = stage == Stage::create ? Stage::mark_creation : stage,
                       .error = error.what()};
    } catch (const std::exception& error) {
      done_.failure = {.stage = stage, .error = error.what()};
    }
    return !done_.failure;
  }

  void observe() {
    Managed::Observation observation;
    if (call(Stage::connect, [&] { provider_->connect(external_); }) &&
        call(Stage::observe, [&] { observation = provider_->observe(external_); })) {
      done_.course = course_of(pass_->data, *options_, observation, pass_->engine.now());
      done_.observation = std::move(observation);
    }
  }

  Next create() {
    // Durable before the call, and only if the resource has not been paused or changed meanwhile.
    pass_->send(Managed::CreateMarks{.pending = pass_->engine.now()});
    call(Stage::create, [this] { done_.created_name = provider_->create(external_); });
    // Whatever has been sent since: to lose this outcome would halt the resource.
    done_.generation = pass_->status.generation;
    pass_->handle.send(done_).check();
    return done_.failure ? Next::backoff() : Next::again();
  }

  void take_defaults() {
    if (!done_.observation || !allows(spec_, *options_, "LateInitialize")) return;
    spec_.parameters.insert(done_.observation->defaults.begin(), done_.observation->defaults.end());
    if (spec_ != pass_->data.spec) pass_->send(spec_);
  }

  [[nodiscard]] Next next() const {
    if (done_.failure) return Next::backoff();
    switch (done_.course) {
      case Course::keep:
      case Course::update: return Next::after(options_->poll_interval);
      case Course::release: return Next::again();
      case Course::remove: return pass_->status.is_in("Deleting") ? Next::backoff() : Next::again();
      case Course::miss:
      case Course::wait: return Next::backoff();
      default: return Next::done();  // until someone edits it
    }
  }

  Pass<Managed>* pass_;
  Provider* provider_;
  const ProviderOptions* options_;
  Managed::Specified spec_;
  External external_;
  Managed::Reconciled done_;
};

}  // namespace

Next ManagedReconciler::operator()(Pass<Managed>& pass) const {
  if (!pass.status.is_in("Released")) return Attempt(pass, *provider_, options_).run();
  if (pass.data.finalizers.empty()) pass.handle.remove(pass.version).check();
  return Next::done();
}

}  // namespace recount::crossplane
