#pragma once

#include <string>

#include <recount/kinds/managed.hpp>

namespace recount::crossplane {

// Whether the policies allow an action other than "Delete".
[[nodiscard]] bool allows(const Managed::Specified& spec, const ProviderOptions& options,
                          const std::string& action);

}  // namespace recount::crossplane
