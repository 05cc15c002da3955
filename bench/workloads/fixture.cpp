#include "bench/workloads/fixture.hpp"

#include <utility>

#include "bench/workloads/flat.hpp"

namespace recount::bench {

namespace fs = std::filesystem;

Workshop::Workshop(fs::path folder, const Scale& scale, Progress progress)
    : folder_(std::move(folder)),
      scale_(scale),
      progress_(std::move(progress)),
      events_(draw_events(scale.links, scale.events)),
      ends_(states_after(scale.links, events_)) {
  fs::create_directories(folder_);
}

fs::path Workshop::kept(std::string_view name,
                        const std::function<void(const fs::path&)>& write) const {
  fs::path path = folder_ / name;
  if (fs::exists(path)) return path;
  progress_("writing " + std::string(name));
  const fs::path unfinished = scratch();
  write(unfinished);
  fs::rename(unfinished, path);
  return path;
}

fs::path Workshop::scratch() const {
  fs::path path = folder_ / "scratch";
  fs::remove_all(path);
  return path;
}

fs::path Workshop::batched_journal() const {
  return kept("flat", [this](const fs::path& folder) {
    LinkHost host(folder, scale_.links, LinkHost::Syncing::off);
    host.send_in_batches(events_);
    expect_same("recount", host.states(), ends_);
    host.engine().close();
  });
}

fs::path Workshop::single_journal() const {
  return kept("flat-single", [this](const fs::path& folder) {
    LinkHost host(folder, scale_.links, LinkHost::Syncing::off);
    for (const Addressed& next : events_) host.send(next);
    expect_same("recount", host.states(), ends_);
    host.engine().close();
  });
}

}  // namespace recount::bench
