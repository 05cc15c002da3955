#include "engine/capture/io/pipeline.hpp"

#include <sched.h>

#include <algorithm>
#include <system_error>
#include <utility>

namespace recount::capture {
namespace {

// The stages that run in order cannot keep more threads busy than this.
constexpr std::size_t max_pipeline_threads = 8;
constexpr std::size_t unapplied_bytes_per_thread = 3 * Pipeline::bytes_per_job;
// This lets `apply` go on while `store` creates a journal.
constexpr std::size_t max_unfinished_bytes = 16U << 20U;

// Linux may start a thread on its creator's core, and leave both there for much of an import. This
// moves the calling thread once, and then lets it run anywhere again.
void leave_core(int core) {
  cpu_set_t allowed;
  if (core < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(static_cast<std::size_t>(core), &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace

Pipeline::Pipeline(std::size_t threads) : threads_(std::min(threads, max_pipeline_threads)) {}

Pipeline::~Pipeline() {
  const std::scoped_lock lock(mutex_);
  is_stopping_ = true;
  changed_.notify_all();
}

void Pipeline::run(const std::function<void()>& produce) {
  std::exception_ptr error;
  try {
    produce();
  } catch (...) {
    error = std::current_exception();
  }
  Lock lock(mutex_);
  finish(lock);
  if (has_failed_) error = slots_.front().error;
  slots_.clear();
  unapplied_bytes_ = unfinished_bytes_ = 0;
  has_failed_ = false;
  if (error) std::rethrow_exception(error);
}

void Pipeline::submit(SizedJob job) {
  Lock lock(mutex_);
  add(std::move(job), {});
  if (slots_.size() > 1) changed_.notify_all();
  // No job would be submitted while this thread waited for the disk, so it leaves that to others.
  while (!has_failed_ && !has_room()) step(lock, workers_.empty());
  throw_if_failed(lock);
}

void Pipeline::pull(const std::function<SizedJob()>& source) {
  Lock lock(mutex_);
  source_ = &source;
  while (is_source_running_ || (source_ != nullptr && !has_failed_)) step(lock, true);
  source_ = nullptr;
  if (const auto error = std::exchange(source_error_, nullptr)) std::rethrow_exception(error);
  throw_if_failed(lock);
}

// The failed job stays in its slot until `run` ends, so that no later job is run meanwhile.
void Pipeline::throw_if_failed(Lock& lock) {
  if (!has_failed_) return;
  finish(lock);
  std::rethrow_exception(slots_.front().error);
}

void Pipeline::add(SizedJob job, std::thread::id thread) {
  slots_.push_back({.job = std::move(job.job), .bytes = job.bytes, .thread = thread});
  unapplied_bytes_ += job.bytes;
  unfinished_bytes_ += job.bytes;
  const bool has_more_work = slots_.size() > 1 || source_ != nullptr;
  if (has_more_work && idle_threads_ == 0 && workers_.size() + 1 < threads_) start_worker();
}

// If the system refuses another thread, the present ones do the work.
void Pipeline::start_worker() try {
  workers_.emplace_back([this, core = sched_getcpu()] {
    leave_core(core);
    work();
  });
} catch (const std::system_error&) {
  threads_ = workers_.size() + 1;
}

bool Pipeline::has_room() const {
  if (threads_ == 1) return slots_.empty();
  return unapplied_bytes_ <= threads_ * unapplied_bytes_per_thread &&
         unfinished_bytes_ <= max_unfinished_bytes;
}

// Afterwards no job is left, or the first one has failed.
void Pipeline::finish(Lock& lock) {
  while ((!slots_.empty() && !slots_.front().error) ||
         std::ranges::any_of(slots_, &Slot::is_running))
    step(lock, true);
}

// Prefers the oldest job, because the stages that run in order limit the speed.
Pipeline::Slot* Pipeline::next_to_run(bool may_store, bool may_take_over) {
  bool may_apply = true;
  for (Slot& slot : slots_) {
    if (slot.error) break;
    const bool is_own = may_take_over || slot.thread == std::thread::id() ||
                        slot.thread == std::this_thread::get_id();
    const bool has_turn = slot.stage == Stage::store
                              ? may_store
                              : is_own && (slot.stage == Stage::prepare || may_apply);
    if (has_turn && !slot.is_running) return &slot;
    may_store = false;
    may_apply = may_apply && slot.stage == Stage::store;
  }
  return nullptr;
}

void Pipeline::step(Lock& lock, bool may_store) {
  if (Slot* own = next_to_run(may_store, false)) return run_stage(*own, lock);
  if (source_ != nullptr && !is_source_running_ && !has_failed_ && has_room())
    return call_source(lock);
  if (Slot* other = next_to_run(may_store, true)) return run_stage(*other, lock);
  ++idle_threads_;
  changed_.wait(lock);
  --idle_threads_;
}

void Pipeline::run_stage(Slot& slot, Lock& lock) {
  slot.is_running = true;
  slot.thread = std::this_thread::get_id();
  lock.unlock();
  std::exception_ptr error;
  try {
    switch (slot.stage) {
      case Stage::prepare: slot.job->prepare(); break;
      case Stage::apply: slot.job->apply(); break;
      case Stage::store: std::exchange(slot.job, nullptr)->store(); break;
    }
  } catch (...) {
    error = std::current_exception();
  }
  lock.lock();
  slot.is_running = false;
  // The workers are not woken for a job that the caller runs alone.
  const bool is_shared = slots_.size() > 1 || source_ != nullptr || !has_room() ||
                         std::this_thread::get_id() != caller_;
  if (error) {
    slot.error = std::move(error);
    has_failed_ = true;
  } else if (slot.stage == Stage::prepare) {
    slot.stage = Stage::apply;
  } else if (slot.stage == Stage::apply) {
    slot.stage = Stage::store;
    unapplied_bytes_ -= slot.bytes;
  } else {
    unfinished_bytes_ -= slot.bytes;
    slots_.pop_front();
  }
  if (is_shared) changed_.notify_all();
}

void Pipeline::call_source(Lock& lock) {
  const std::function<SizedJob()>& source = *source_;
  is_source_running_ = true;
  lock.unlock();
  try {
    SizedJob next = source();
    lock.lock();
    if (next.job) {
      add(std::move(next), std::this_thread::get_id());
    } else {
      source_ = nullptr;
    }
  } catch (...) {
    if (!lock) lock.lock();
    source_error_ = std::current_exception();
    source_ = nullptr;
  }
  is_source_running_ = false;
  changed_.notify_all();
}

void Pipeline::work() {
  Lock lock(mutex_);
  while (!is_stopping_) step(lock, true);
}

}  // namespace recount::capture
