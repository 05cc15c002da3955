#pragma once

// A ready-made reconciler for managed resources, and the interface through which it reaches an
// external system.

#include <stdexcept>
#include <stop_token>
#include <string>

#include <recount/kinds/managed.hpp>
#include <recount/runtime.hpp>

namespace recount::crossplane {

// Identifies the resource that a `Provider` call is about. The references are valid only during the
// call.
struct External {
  const Name& name;
  Incarnation incarnation{};
  const Parameters& parameters;
  // The external name from the spec, or else the name that `create` returned, or else empty.
  const std::string& external_name;
  std::stop_token stop;
};

// `Provider::create` should throw this if it cannot tell whether the external resource was created,
// for example after a timeout.
class CreationInDoubt : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The interface that a host implements for one kind of external resource. If a method throws, the
// managed resource gets Synced=False and the pass is retried with backoff. If the reconciler has
// several workers, calls for different resources can run concurrently.
class Provider {
 public:
  virtual ~Provider() = default;

  // Called before any other method in a pass.
  virtual void connect(const External& /*resource*/) {}
  [[nodiscard]] virtual Managed::Observation observe(const External& resource) = 0;
  // Creates the external resource. Returns its external name if the provider chose the name.
  //
  // If the process crashes during this call, or the call throws CreationInDoubt, it is not called
  // again until someone clears the create marks, unless `deterministic_names` is set. Any other
  // exception means that nothing was created.
  virtual std::string create(const External& resource) = 0;
  virtual void update(const External& resource) = 0;
  // Called in each pass until `observe` finds that the external resource is gone.
  virtual void remove(const External& resource) = 0;
};

// Reconciles managed resources through a provider, which must outlive the reconciler. It does not
// call the provider while a resource is paused, and makes no call that the resource's management
// policies forbid. It removes a resource from the engine once the resource is released.
//
//   runtime.reconcile<Managed>({.kind = "files.example/File"}, ManagedReconciler(files));
class ManagedReconciler {
 public:
  explicit ManagedReconciler(Provider& provider, ProviderOptions options = {})
      : provider_(&provider), options_(std::move(options)) {}

  Next operator()(Pass<Managed>& pass) const;

 private:
  Provider* provider_;
  ProviderOptions options_;
};

}  // namespace recount::crossplane
