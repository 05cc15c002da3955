#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <recount/engine.hpp>
#include <recount/kind.hpp>

namespace frozen {

using namespace recount;

enum class Grade : std::uint8_t { plain, fine };
constexpr auto names(Grade /*unused*/) { return std::array{"plain", "fine"}; }

struct OrderedV1 {
  static constexpr Tag tag{"Ordered", 1};
  std::int32_t count = 0;
  RECOUNT_FIELDS(count)
};

// It has a field of every type that can be stored.
struct Ordered {
  static constexpr Tag tag{.name = "Ordered", .version = 2};
  static constexpr bool changes_spec = true;
  std::int64_t count = 0;
  bool is_urgent = false;
  Grade grade{};
  std::string note;
  Duration patience = std::chrono::minutes(1);
  std::optional<Time> expires;
  std::vector<std::pair<std::string, std::uint16_t>> parts;
  std::array<std::uint8_t, 2> size{};
  std::map<std::string, std::set<int>> shelves;
  RECOUNT_FIELDS(count, is_urgent, grade, note, patience, expires, parts, size, shelves)
  bool operator==(const Ordered&) const = default;

  using Previous = OrderedV1;
  static Ordered upgrade(const OrderedV1& old) { return {.count = old.count}; }
};

struct Filled {
  static constexpr Tag tag{"Filled"};
  static constexpr bool observes_spec = true;
  std::int64_t count = 0;
  void serialize(auto& archive) { archive(count); }
};

// Its action throws.
struct Dropped {
  static constexpr Tag tag{"Dropped"};
};

struct Crate {
  static constexpr std::string_view kind = "frozen.example/Crate";
  using Events = recount::Events<Ordered, Filled, Dropped>;
  struct DataV1 {
    std::int64_t filled = 0;
    RECOUNT_FIELDS(filled)
  };
  struct Data {
    static constexpr Tag tag{"Data", 2};
    Ordered order;
    std::int64_t filled = 0;
    std::optional<Time> filled_at;
    RECOUNT_FIELDS(order, filled, filled_at)
    bool operator==(const Data&) const = default;

    using Previous = DataV1;
    static Data upgrade(const DataV1& old) { return {.filled = old.filled}; }
  };
  struct Summary {
    bool is_full = false;
    bool operator==(const Summary&) const = default;
  };
  static const Definition definition;
};

struct Depot {
  static constexpr std::string_view kind = "frozen.example/Depot";
  using Events = recount::Events<Child<Crate>>;
  struct Data {
    std::int64_t crates = 0;
    std::int64_t full = 0;
    std::string last;
    RECOUNT_FIELDS(crates, full, last)
    bool operator==(const Data&) const = default;
  };
  static const Definition definition;
};

inline constexpr Profile strict{.name = "strict",
                                .about = "a crate that is overfull is not ready",
                                .choice = "a crate's rules",
                                .is_default = false};

// These two, and every built-in kind.
[[nodiscard]] Rules all_rules();
// Creates one of each built-in kind, and sends it what a host would.
void drive_built_in_kinds(Engine& engine);
// Makes the journal that is kept as host.tar.gz, or with `is_pruned` as host-pruned.tar.gz.
void write_journal(const std::filesystem::path& folder, bool is_pruned);
// Checks that one of those is whole, and adds to it.
void resume_journal(const std::filesystem::path& folder);

}  // namespace frozen
