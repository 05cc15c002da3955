#include "engine/core/partition/partitioned_replay.hpp"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "engine/core/model/thread_pool.hpp"
#include "engine/core/partition/partition.hpp"
#include "engine/core/state/resource_move.hpp"
#include "engine/core/storage/frame_cursor.hpp"

namespace recount::core {
namespace {

// Reading is the work of one thread, so more threads than this would only wait for it.
constexpr std::size_t most_partitions = 16;

// Dividing the state and merging it again costs about as much, for each resource, as the threads
// gain on 4 records that cascade or on 16 that do not.
bool is_worth_partitioning(const StateStore& state_store, std::uint64_t records) {
  constexpr std::uint64_t least_records = 20'000;
  if (records < least_records + 4 * state_store.size()) return false;
  std::uint64_t needed = least_records;
  for (const auto& pool : state_store.pools()) {
    pool->for_each(
        [&](const Resource& resource) { needed += resource.parents().empty() ? 16 : 4; });
  }
  return records >= needed;
}

// The chunks of one round.
struct Window {
  std::vector<Chunk> chunks;
  std::size_t used = 0;

  [[nodiscard]] std::span<Chunk> span() { return std::span(chunks).first(used); }
};

// Works in rounds. In each round the threads fold one window, decode the next window, and read the
// window after that. Between two rounds, the calling thread alone compares the results, and moves
// the resources that the next window's links bring together.
class PartitionedReplay {
 public:
  PartitionedReplay(Fold& fold, const PartitionedRun& run, const Partitioning& partitioning,
                    Sequence last)
      : run_(&run),
        partitioning_(&partitioning),
        threads_(std::min(partitioning.threads, most_partitions)),
        count_(threads_.size()),
        decoding_{run.catalog, fold.state_store().head + 1, last,
                  static_cast<bool>(run.check_checksums)},
        unread_(decoding_.first),
        map_(count_) {
    partitions_.emplace_back(fold, 0);
    if (!run.computes_checksums) return;
    for (const std::string& name : run.catalog.machine_names())
      checksummed_.push_back(run.rules.find(name));
  }

  bool run() {
    read(decoded_next_);
    run_round();
    advance_windows();
    // The next ruleset record is near, so there is less to do than it seemed.
    if (is_cut_short_ && !partitioning_->is_forced) return true;
    divide_state();
    while (folded_next_.used > 0) {
      place_resources();
      run_round();
      rethrow_earliest_error();
      if (run_->check_checksums && !(matches_transitions() && matches_checksums())) return false;
      advance_windows();
    }
    for (std::size_t number = 1; number < count_; ++number) store(0).absorb(store(number));
    return true;
  }

 private:
  StateStore& store(std::size_t partition) { return partitions_[partition].state_store(); }

  // The windows start small, so that all threads soon have work. If a frame cannot be read, the
  // caller's own replay reports that.
  void read(Window& window) {
    window.used = 0;
    if (is_cut_short_ || unread_ > decoding_.last) return;
    window_size_ = std::min(window_size_ + 2, partitioning_->chunks_per_thread);
    window.chunks.resize(window_size_ * count_);
    for (Chunk& chunk : window.chunks) chunk.clear();
    try {
      run_->journal.read(unread_, [&](const journal::Frame& frame) {
        if (window.used == 0 || is_full(window)) ++window.used;
        window.span().back().add(frame);
        unread_ = frame.last() + 1;
        return unread_ <= decoding_.last &&
               (window.used < window.chunks.size() || !is_full(window));
      });
    } catch (const Error&) {
      unread_ = Sequence::last;
    }
  }

  [[nodiscard]] bool is_full(Window& window) const {
    return window.span().back().is_full(partitioning_->records_in_chunk);
  }

  // Whichever thread has finished its own work decodes, which evens out the threads' loads.
  void run_round() {
    const Partition::Work work{map_, run_->has_same_rules, decoding_.sums_transitions,
                               checksummed_};
    std::atomic<std::size_t> next_chunk = 0;
    threads_.run([&](std::size_t thread) {
      if (thread == 0) read(read_next_);
      if (thread < partitions_.size()) partitions_[thread].fold(folded_next_.span(), work);
      for (std::size_t chunk = next_chunk++; chunk < decoded_next_.used; chunk = next_chunk++) {
        decoded_next_.chunks[chunk].decode(decoding_);
        join(decoded_next_.chunks[chunk]);
      }
    });
  }

  // The order of the joins can change where a component goes, but not what it holds.
  void join(const Chunk& chunk) {
    if (chunk.joins.empty()) return;
    const std::scoped_lock lock(joining_);
    for (const Join& join : chunk.joins) map_.join(join);
  }

  void advance_windows() {
    const std::span<Chunk> decoded = decoded_next_.span();
    const auto cut = std::ranges::find(decoded, true, &Chunk::is_cut_short);
    if (cut != decoded.end()) {
      is_cut_short_ = true;
      decoded_next_.used = static_cast<std::size_t>(cut - decoded.begin()) + 1;
      read_next_.used = 0;
    }
    std::swap(folded_next_, decoded_next_);
    std::swap(decoded_next_, read_next_);
  }

  void divide_state() {
    for (std::size_t number = 1; number < count_; ++number) {
      StateStore& added =
          partitions_.emplace_back(folds_.emplace_back(run_->rules, run_->catalog), number)
              .state_store();
      added.head = store(0).head;
      added.time = store(0).time;
      added.down_until = store(0).down_until;
      added.gaps = store(0).gaps;
      if (!checksummed_.empty()) added.start_checksums();
    }
    map_existing_resources();
  }

  void map_existing_resources() {
    map_ = PartitionMap(count_);
    std::vector<Join> joins;
    for (std::size_t number = 0; number < count_; ++number) {
      for (const Resource* resource : store(number).sorted_by_incarnation()) {
        map_.add(resource->incarnation, number);
        add_joins(resource->incarnation, resource->name, joins);
        add_joins(resource->incarnation, resource->links(), joins);
      }
    }
    for (const Join& join : joins) map_.join(join);
    for (const Chunk& chunk : folded_next_.span()) join(chunk);
  }

  [[nodiscard]] std::size_t resource_count() {
    std::size_t resources = 0;
    for (const Partition& partition : partitions_) resources += partition.state_store().size();
    return resources;
  }

  // Brings together the resources that the window's records will link. The map keeps removed
  // resources, so it is built again once those are most of it.
  void place_resources() {
    if (map_.size() > 4 * resource_count() + partitioning_->removed_resources_kept)
      map_existing_resources();
    // A store's cache is indexed by incarnation, so it needs room for the other partitions' too.
    for (const Partition& partition : partitions_)
      partition.state_store().reserve_cache(resource_count());
    const std::vector<PartitionMap::Move> moves = map_.take_moves();
    std::vector<Resource*> moving;
    for (auto move = moves.begin(); move != moves.end();) {
      const std::size_t from = move->from;
      const std::size_t to = move->to;
      for (moving.clear(); move != moves.end() && move->from == from && move->to == to; ++move) {
        if (Resource* resource = store(from).find(move->resource)) moving.push_back(resource);
      }
      move_resources(moving, store(from), store(to));
    }
  }

  void rethrow_earliest_error() const {
    const Partition& earliest =
        *std::ranges::min_element(partitions_, {}, [](const Partition& partition) {
          return partition.error ? partition.error_at : Sequence::last;
        });
    if (!earliest.error) return;
    try {
      std::rethrow_exception(earliest.error);
    } catch (const DamageError& error) {
      throw_damaged(run_->journal, earliest.error_at, error);
    }
  }

  [[nodiscard]] bool matches_transitions() {
    TransitionSum recorded;
    TransitionSum replayed;
    for (const Chunk& chunk : folded_next_.span()) recorded += chunk.recorded;
    for (const Partition& partition : partitions_) replayed += partition.replayed;
    return recorded == replayed && std::ranges::all_of(partitions_, &Partition::has_applied_all);
  }

  // A machine's checksum is a sum over its resources, so the partitions' parts add up to it.
  [[nodiscard]] bool matches_checksums() {
    std::vector<std::uint32_t> sums(partitions_.front().checksums.size());
    for (const Partition& partition : partitions_)
      std::ranges::transform(sums, partition.checksums, sums.begin(), std::plus());
    std::span<const std::uint32_t> later_sums = sums;
    for (const Chunk& chunk : folded_next_.span()) {
      for (std::span<const FrameChecksum> later = chunk.checksums; !later.empty();) {
        const std::span<const FrameChecksum> stored = take_checksums_of_first_record(later);
        if (!run_->check_checksums(stored, checksummed_, later_sums.first(checksummed_.size())))
          return false;
        later_sums = later_sums.subspan(checksummed_.size());
      }
    }
    return true;
  }

  const PartitionedRun* run_;
  const Partitioning* partitioning_;
  ThreadPool threads_;
  std::size_t count_;
  Chunk::Decoding decoding_;
  std::vector<const Definition*> checksummed_;
  Sequence unread_;  // the first record that has not been read
  bool is_cut_short_ = false;
  std::size_t window_size_ = 0;  // in chunks for each thread
  Window read_next_;
  Window decoded_next_;
  Window folded_next_;
  PartitionMap map_;
  std::mutex joining_;      // protects `map_.join`
  std::deque<Fold> folds_;  // of all partitions but the first, which has the caller's fold
  std::deque<Partition> partitions_;
};

}  // namespace

bool replay_by_partition(Fold& fold, const PartitionedRun& run, const Partitioning& partitioning) {
  const StateStore& state_store = fold.state_store();
  const Sequence until = std::min(run.until, run.journal.head());
  // A resource with no machine follows the recorded transitions, which a partition does not have.
  if (partitioning.threads < 2 || until <= state_store.head + 1 || run.rules.machines().empty() ||
      run.catalog.has_unknown_machine() ||
      std::ranges::any_of(
          state_store.pools(), [](const auto& pool) { return pool->earlier_revision != nullptr; }))
    return true;
  if (!partitioning.is_forced && !is_worth_partitioning(state_store, until - state_store.head))
    return true;
  return PartitionedReplay(fold, run, partitioning, until - 1).run();
}

}  // namespace recount::core
