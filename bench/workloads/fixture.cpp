#include "bench/workloads/fixture.hpp"

#include <utility>

#include "bench/workloads/flat.hpp"

namespace recount::bench {

namespace fs = std::filesystem;

Fixture::Fixture(fs::path folder, const Scale& scale, Progress progress)
    : folder_(std::move(folder)),
      scale_(scale),
      progress_(std::move(progress)),
      events_(draw_events(scale.links, scale.events)),
      final_states_(states_after(scale.links, events_)) {
  fs::create_directories(folder_);
}

fs::path Fixture::cached(std::string_view name,
                         const std::function<void(const fs::path&)>& write) const {
  fs::path path = folder_ / name;
  if (fs::exists(path)) return path;
  progress_("writing " + std::string(name));
  const fs::path unfinished = temp_path();
  write(unfinished);
  fs::rename(unfinished, path);
  return path;
}

fs::path Fixture::temp_path() const {
  fs::path path = folder_ / "scratch";
  fs::remove_all(path);
  return path;
}

fs::path Fixture::batched_journal() const {
  return cached("flat", [this](const fs::path& folder) {
    LinkHost host(folder, scale_.links, LinkHost::Syncing::off);
    host.send_in_batches(events_);
    expect_same("recount", host.states(), final_states_);
    host.engine().close();
  });
}

fs::path Fixture::single_journal() const {
  return cached("flat-single", [this](const fs::path& folder) {
    LinkHost host(folder, scale_.links, LinkHost::Syncing::off);
    for (const AddressedEvent& next : events_) host.send(next);
    expect_same("recount", host.states(), final_states_);
    host.engine().close();
  });
}

}  // namespace recount::bench
