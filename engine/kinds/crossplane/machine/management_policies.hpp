#pragma once

// Interprets the management policies and the deletion policy of a managed resource.

#include <string>

#include <recount/kinds/managed.hpp>

namespace recount::crossplane {

// Whether the provider accepts this combination of management policies.
[[nodiscard]] bool has_supported_policies(const Managed::Specified& spec,
                                          const ProviderOptions& options);
// Whether deleting the managed resource deletes the external resource, instead of orphaning it.
[[nodiscard]] bool may_delete(const Managed::Specified& spec, const ProviderOptions& options);
[[nodiscard]] bool is_observe_only(const Managed::Specified& spec, const ProviderOptions& options);
// Whether the policies allow an action such as "Create". For "Delete", use `may_delete` instead.
[[nodiscard]] bool allows(const Managed::Specified& spec, const ProviderOptions& options,
                          const std::string& action);

}  // namespace recount::crossplane
