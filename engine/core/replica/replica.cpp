#include <recount/replica.hpp>

#include <utility>

#include "engine/core/replica/replica_impl.hpp"

namespace recount {

Term::Term(std::unique_ptr<core::TermImpl> impl) : impl_(std::move(impl)) {}
Term::Term(Term&& other) noexcept = default;
Term& Term::operator=(Term&& other) noexcept = default;
Term::~Term() = default;

Engine& Term::engine() const { return impl_->engine(); }
Epoch Term::epoch() const { return impl_->epoch(); }
void Term::wait(const std::stop_token& stop) const { impl_->wait(stop); }

Replica::Replica(const std::filesystem::path& cache, SharedJournal journal,
                 Engine::Options engine_options, Options options)
    : impl_(std::make_unique<core::ReplicaImpl>(journal::cache_in_folder(cache), std::move(journal),
                                                std::move(engine_options), std::move(options))) {}
Replica::~Replica() = default;

std::optional<Term> Replica::lead(const std::stop_token& stop) {
  std::unique_ptr<core::TermImpl> term = impl_->lead(stop);
  return term ? std::optional(Term(std::move(term))) : std::nullopt;
}

bool Replica::with_engine(const std::function<void(Engine&)>& use) const {
  return impl_->with_engine(use);
}
Replica::Status Replica::status() const { return impl_->status(); }
MetricSet Replica::metrics() const { return impl_->metrics(); }

}  // namespace recount
