#include <recount/engine.hpp>

#include <algorithm>
#include <chrono>
#include <exception>

#include <fmt/core.h>

#include "engine/core/snapshot.hpp"
#include "engine/core/writer.hpp"

namespace recount {
namespace {

using core::Link;
using core::RecordType;
using core::Resource;

Name name_for(const Definition& machine, std::string_view space, std::string_view name) {
  const std::size_t slash = machine.name.rfind('/');
  return {
      .group = slash == std::string_view::npos ? "" : std::string(machine.name.substr(0, slash)),
      .kind = std::string(machine.name.substr(slash + 1)),
      .space = std::string(space),
      .name = std::string(name)};
}

}  // namespace

class Engine::Parts {
 public:
  Parts(const std::filesystem::path& folder, Options options)
      : journal_(journal::Journal::open(folder, journal::Access::write)),
        writer_(*journal_, std::move(options.rules), options.snapshot_interval),
        clock_(std::move(options.clock)),
        anchor_(writer_.world().time) {
    journal_->start_writing();
    writer_.adopt_rules(now());
    commit();
  }

  // The way to the state, which is closed once it may differ from the journal.
  core::Writer& writer() {
    journal_->check_sound();
    if (lost_) throw OutcomeUnknown(journal_->name() + ": a commit failed; open the journal again");
    return writer_;
  }
  const core::World& world() { return writer().world(); }

  const Resource* find(Incarnation incarnation, const Definition* machine = nullptr) {
    const Resource* found = world().find(incarnation);
    return found != nullptr && (machine == nullptr || found->machine == machine) ? found : nullptr;
  }

  const Resource& existing(Incarnation incarnation, const Definition* machine = nullptr) {
    if (const Resource* found = find(incarnation, machine)) return *found;
    throw UsageError(fmt::format("{}: the resource that record {} created has been removed",
                                 journal_->name(), number(incarnation)));
  }

  Outcome write(core::Record record) {
    record.stamp = now();
    Outcome outcome;
    try {
      outcome = writer().write(record);
    } catch (const Error&) {
      commit();  // the fold has undone the record, but not the timers that fired before it
      throw;
    } catch (...) {
      lost_ = true;
      throw;
    }
    commit();
    return outcome;
  }

  Outcome relink(Incarnation child, const std::function<void(std::vector<Link>&)>& change) {
    const Resource* resource = find(child);
    if (resource == nullptr) return {.kind = Outcome::gone};
    std::vector<Link> links = resource->links;
    change(links);
    const std::string payload = encode(links);
    return write({.type = RecordType::link, .resource = child, .payload = payload});
  }

  Outcome add_link(Incarnation child, const Link& link) {
    return relink(child, [&](std::vector<Link>& links) {
      if (std::ranges::find(links, link) == links.end()) links.push_back(link);
    });
  }

  void batch(const std::function<void()>& work) {
    if (batching_) throw UsageError("a batch cannot hold another");
    batching_ = true;
    try {
      work();
    } catch (...) {
      batching_ = false;
      or_lose([this] { writer_.discard(); });
      throw;
    }
    batching_ = false;
    commit();
  }

  void tick() {
    or_lose([this, stamp = now()] { writer_.advance(stamp); });
    commit();
  }

  void snapshot() {
    if (batching_) throw UsageError("a snapshot cannot be taken inside a batch");
    writer().snapshot();
  }

  [[nodiscard]] Duration skew() const { return skew_; }

 private:
  void commit() {
    if (batching_) return;
    or_lose([this] {
      writer_.commit();
      journal_->sync(journal_->head());
    });
  }

  void or_lose(const std::function<void()>& work) {
    writer();
    lost_ = true;
    work();
    lost_ = false;
  }

  // While the clock is behind the journal, time goes on at the pace of the monotonic clock.
  Stamp now() {
    const Time wall = clock_();
    const auto steady = std::chrono::steady_clock::now();
    const Time head = writer_.world().time;
    anchor_ = wall >= head ? wall : std::max(head, later_by(anchor_, steady - anchored_at_));
    anchored_at_ = steady;
    skew_ = anchor_ - wall;
    return {.time = anchor_, .timing = Timing::measured};
  }

  std::unique_ptr<journal::Journal> journal_;
  core::Writer writer_;
  std::function<Time()> clock_;
  Time anchor_;
  std::chrono::steady_clock::time_point anchored_at_ = std::chrono::steady_clock::now();
  Duration skew_{};
  bool batching_ = false;
  bool lost_ = false;
};

Engine::Engine(const std::filesystem::path& folder, Options options)
    : parts_(std::make_unique<Parts>(folder, std::move(options))) {}

Engine::~Engine() = default;

void Engine::batch(const std::function<void()>& work) { parts_->batch(work); }
void Engine::tick() { parts_->tick(); }
void Engine::snapshot() { parts_->snapshot(); }
Duration Engine::skew() const { return parts_->skew(); }
Sequence Engine::head() const { return parts_->world().head; }
std::string Engine::digest() const { return core::digest(parts_->world()); }

std::optional<Time> Engine::next_deadline() const {
  const auto next = parts_->world().next_deadline();
  return next ? std::optional(next->time) : std::nullopt;
}

Incarnation Engine::create(const Definition& machine, std::string_view space,
                           std::string_view name) {
  if (parts_->writer().rules().find(machine.name) != &machine) {
    throw UsageError(fmt::format("{} is not among the engine's rules", machine.name));
  }
  const core::Creation creation{.name = name_for(machine, space, name)};
  const std::string payload = encode(creation);
  const Outcome outcome = parts_->write({.type = RecordType::create,
                                         .declared = parts_->writer().catalog().machine(machine),
                                         .payload = payload});
  if (outcome != Outcome::applied) throw UsageError(to_string(creation.name) + " already exists");
  return head();
}

Incarnation Engine::find(const Definition& machine, std::string_view space,
                         std::string_view name) const {
  const Resource* found = parts_->world().find(name_for(machine, space, name));
  return found != nullptr && found->machine == &machine ? found->incarnation : Incarnation::none;
}

Outcome Engine::send(Incarnation resource, const Definition& machine, std::size_t position,
                     const void* event, std::optional<Sequence> expected) {
  const Resource* found = parts_->find(resource, &machine);
  if (found == nullptr) return {.kind = Outcome::gone};
  if (expected && *expected != found->version) return {.kind = Outcome::conflict};
  const std::string payload = machine.events[position].encode(event);
  return parts_->write({.type = RecordType::event,
                        .resource = resource,
                        .declared = parts_->writer().catalog().event(machine, position),
                        .payload = payload});
}

Outcome Engine::link(Incarnation child, Incarnation parent) {
  if (!exists(parent)) return {.kind = Outcome::gone};
  return parts_->add_link(child, {.parent = parent});
}

Outcome Engine::link(Incarnation child, const Definition& machine, std::string_view space,
                     std::string_view name) {
  return parts_->add_link(child, {.name = name_for(machine, space, name)});
}

Outcome Engine::unlink(Incarnation child, const Definition& machine) {
  return parts_->relink(child, [&](std::vector<Link>& links) {
    std::erase_if(links, [&](const Link& link) {
      return link.parent != Incarnation::none
                 ? parts_->find(link.parent, &machine) != nullptr
                 : link.name == name_for(machine, link.name.space, link.name.name);
    });
  });
}

Outcome Engine::remove(Incarnation resource) {
  return parts_->write({.type = RecordType::remove, .resource = resource});
}

bool Engine::exists(Incarnation resource) const { return parts_->find(resource) != nullptr; }

Status Engine::status(Incarnation resource) const {
  return core::status_of(parts_->existing(resource), parts_->writer().rules());
}

const void* Engine::data(Incarnation resource, const Definition& machine) const {
  return parts_->existing(resource, &machine).instance->data();
}

Sequence Engine::version(Incarnation resource) const { return parts_->existing(resource).version; }

}  // namespace recount
