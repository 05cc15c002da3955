#pragma once

// Links, unlinks and removes resources, and removes a terminating resource once its children have
// gone. That follow-up is written in the same batch as its cause, so a crash never leaves any of it
// to be done. The caller must hold the engine's lock.

#include <vector>

#include "engine/core/write/engine_impl.hpp"

namespace recount::core {

// Gives the resource these links in place of its present ones.
Outcome replace_links(EngineImpl& impl, const Resource& child, const std::vector<Link>& links);
// See AnyHandle::remove and AnyHandle::terminate.
Outcome remove_resource(EngineImpl& impl, const Resource& resource);
Outcome terminate_resource(EngineImpl& impl, const Resource& resource);

}  // namespace recount::core
