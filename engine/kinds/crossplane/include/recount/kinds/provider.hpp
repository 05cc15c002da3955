#pragma once

#include <stdexcept>
#include <stop_token>
#include <string>

#include <recount/kinds/managed.hpp>
#include <recount/runtime.hpp>

namespace recount::crossplane {

// The resource that a provider is asked about.
struct External {
  const Name& name;
  Incarnation incarnation{};
  const Parameters& parameters;
  const std::string& external_name;  // from the spec, or else from `create`, or else empty
  std::stop_token stop;
};

// For `create` to throw if it cannot tell whether it made the resource, as after a timeout.
class CreationInDoubt : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// A host's way to one kind of external resource. What a call throws becomes Synced=False, and is
// retried with backoff. With several workers, calls about different resources may overlap.
class Provider {
 public:
  virtual ~Provider() = default;

  // Called in each pass, before the others.
  virtual void connect(const External& /*resource*/) {}
  [[nodiscard]] virtual Managed::Observation observe(const External& resource) = 0;
  // Returns the external name if it chose one. After a crash in it or a CreationInDoubt, it is not
  // called again until someone has cleared the marks, unless names are deterministic. Any other
  // exception says that nothing was made.
  virtual std::string create(const External& resource) = 0;
  virtual void update(const External& resource) = 0;
  // Called in each pass until `observe` finds it gone.
  virtual void remove(const External& resource) = 0;
};

// Reconciles managed resources through a provider, which must outlive it. It makes no call while a
// resource is paused and none that its policies forbid, and removes it once it is released:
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
