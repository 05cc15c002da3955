#pragma once

// What imports could not read. A journal keeps this as its import note, so that later answers can
// say what they may lack. See docs/journal-format.md.

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace recount::capture {

struct Observation;

// Collects the losses of one import, and combines them with those of earlier imports.
//
// A file is recognised by the observations that it gave, and by its path only if it gave none. An
// earlier loss is dropped when this import reads the same file again, or a file that starts with
// the same observations and has more. The losses of that file, if it has any, take its place.
class ImportLosses {
 public:
  // Adds the losses in a journal's import note. Call it before `observe`. Throws DamageError.
  void add_earlier(std::string_view import_note);
  // Call it for each observation of a file, in order, once the object's secrets are hidden.
  void observe(const Observation& observation);
  // Counts one occurrence of `loss`, as described at ImportStats::warn_and_remember.
  void add(const std::string& file, std::string_view loss);
  // Adds the occurrences that `add` has counted in `other`.
  void add_all(const ImportLosses& other);

  // The import note for the earlier losses that still hold, and those of this import. It is empty
  // if there are none.
  [[nodiscard]] std::string import_note() const;
  // A few warnings that sum up the earlier losses that still hold.
  [[nodiscard]] std::vector<std::string> earlier_warnings() const;

 private:
  // The number of observations, and a hash of them all.
  using Content = std::pair<std::uint64_t, std::uint64_t>;
  struct File {
    std::string name;        // without its folders
    std::uint64_t path = 0;  // a hash of the absolute path
    Content content;
    std::map<std::string, std::uint64_t> losses;

    void serialize(auto& archive) { archive(name, path, content.first, content.second, losses); }
  };
  using Files = std::map<Content, File>;

  static void merge(Files& files, const File& file);
  [[nodiscard]] File& file_at(const std::string& path);
  [[nodiscard]] Files remaining_earlier() const;

  Files earlier_;
  std::map<std::string, File> current_;  // by path
  // The paths of the current files that start with the content of an earlier file.
  std::map<Content, std::set<std::string>> continuations_;
};

}  // namespace recount::capture
