#include "engine/capture/kube/import_losses.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>

#include <fmt/core.h>

#include <recount/detail/codec.hpp>

#include "engine/capture/kube/observation.hpp"

namespace recount::capture {

void ImportLosses::merge(Files& files, const File& file) {
  const Content key = file.content.first > 0 ? file.content : Content(0, file.path);
  File& known = files.try_emplace(key, file).first->second;
  for (const auto& [loss, count] : file.losses)
    known.losses[loss] = std::max(known.losses[loss], count);
}

ImportLosses::File& ImportLosses::file_at(const std::string& path) {
  const auto [entry, is_new] = current_.try_emplace(path);
  if (is_new) {
    std::error_code ignored;
    const std::filesystem::path absolute = std::filesystem::absolute(path, ignored);
    entry->second.name = std::filesystem::path(path).filename();
    entry->second.path = journal::hash(absolute.lexically_normal().native());
  }
  return entry->second;
}

void ImportLosses::add_earlier(std::string_view import_note) {
  if (import_note.empty()) return;
  for (const File& file : decode<std::vector<File>>(import_note)) merge(earlier_, file);
}

void ImportLosses::observe(const Observation& observation) {
  constexpr std::uint64_t multiplier = 0x9E3779B97F4A7C15;
  Content& content = file_at(observation.file).content;
  ++content.first;
  // The hash is stored, so it must not cover content that a merge may hide.
  for (const std::string* part :
       {&observation.name.name, &observation.uid, &observation.version, &observation.audit_id})
    content.second = (content.second + journal::hash(*part)) * multiplier;
  if (earlier_.contains(content)) continuations_[content].insert(observation.file);
}

void ImportLosses::add(const std::string& file, std::string_view loss) {
  ++file_at(file).losses[std::string(loss)];
}

void ImportLosses::add_all(const ImportLosses& other) {
  for (const auto& [path, file] : other.current_) {
    for (const auto& [loss, count] : file.losses) file_at(path).losses[loss] += count;
  }
}

ImportLosses::Files ImportLosses::remaining_earlier() const {
  Files remaining = earlier_;
  for (const File& file : current_ | std::views::values) remaining.erase({0, file.path});
  for (const auto& [content, paths] : continuations_) {
    for (const std::string& path : paths) {
      const File& file = current_.at(path);
      if (file.content != content || file.path == earlier_.at(content).path)
        remaining.erase(content);
    }
  }
  return remaining;
}

std::string ImportLosses::import_note() const {
  Files files = remaining_earlier();
  for (const File& file : current_ | std::views::values) {
    if (!file.losses.empty()) merge(files, file);
  }
  const auto values = files | std::views::values;
  return files.empty() ? "" : encode(std::vector<File>(values.begin(), values.end()));
}

std::vector<std::string> ImportLosses::earlier_warnings() const {
  constexpr std::size_t max_named = 3;
  struct Total {
    std::multiset<std::string> files;
    std::uint64_t count = 0;
  };
  std::map<std::string, Total> totals;
  const Files remaining = remaining_earlier();
  for (const File& file : remaining | std::views::values) {
    for (const auto& [loss, count] : file.losses) {
      totals[loss].files.insert(file.name);
      totals[loss].count += count;
    }
  }
  std::vector<std::string> warnings;
  for (const auto& [loss, total] : totals) {
    std::string files;
    for (const std::string& name : total.files | std::views::take(max_named))
      files += (files.empty() ? "" : ", ") + name;
    if (total.files.size() > max_named)
      files += fmt::format(" and {} more", total.files.size() - max_named);
    warnings.push_back(fmt::format(
        "in the import of {}, {}{}", files, loss,
        total.count > total.files.size() ? fmt::format(" ({} times)", total.count) : ""));
  }
  return warnings;
}

}  // namespace recount::capture
