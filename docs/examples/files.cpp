// A claim for a web site, made of nested composites whose managed resources are real files:
//
//   Site/home > XSite/home > File/index.html
//                          > XAssets/home > File/style.css, File/logo.svg
//
// `files JOURNAL FOLDER TITLE` reconciles until there is nothing left to do. Without a title, it
// deletes the site. Between runs, try editing or deleting a file, replacing a file with a folder,
// or making a file read-only and changing the title.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>

#include <recount/kinds/claim.hpp>
#include <recount/kinds/provider.hpp>

using namespace recount;
using namespace recount::crossplane;
namespace fs = std::filesystem;

namespace {

// The provider: it observes, creates, updates and deletes the file of each managed resource.
class Files final : public Provider {
 public:
  explicit Files(fs::path folder) : folder_(std::move(folder)) { fs::create_directories(folder_); }

  Managed::Observation observe(const External& file) override {
    if (!fs::exists(path_of(file))) return {};
    if (!fs::is_regular_file(path_of(file))) {
      return {.exists = true, .verdict = Managed::Verdict::unavailable("it is not a file")};
    }
    std::ostringstream content;
    content << std::ifstream(path_of(file)).rdbuf();
    return {.exists = true,
            .up_to_date = content.str() == file.parameters.at("content"),
            .verdict = Managed::Verdict::available()};
  }

  std::string create(const External& file) override {
    write(file);
    return path_of(file);
  }

  void update(const External& file) override {
    if ((fs::status(path_of(file)).permissions() & fs::perms::owner_write) == fs::perms::none) {
      throw std::runtime_error("it is read-only");
    }
    write(file);
  }

  void remove(const External& file) override { fs::remove(path_of(file)); }

 private:
  [[nodiscard]] fs::path path_of(const External& file) const { return folder_ / file.name.name; }

  void write(const External& file) const {
    std::ofstream out(path_of(file));
    if (!(out << file.parameters.at("content")).flush())
      throw std::runtime_error("it cannot be written");
  }

  fs::path folder_;
};

Name name_for(std::string_view kind, std::string_view name) {
  return {"files.example", std::string(kind), "", std::string(name)};
}

// Creates the child if it is missing, and updates its spec. Calling it again changes nothing.
template <class Kind, class Parent>
void apply(Pass<Parent>& parent, const Name& name, const Parameters& parameters) {
  parent.engine.batch([&] {
    const Handle<Kind> child = parent.engine.template ensure<Kind>(name);
    child.send(typename Kind::Specified{.parameters = parameters}).check();
    child.link(parent.handle).check();
  });
}

template <class Kind>
void delete_children(const auto& pass) {
  for (const View<Kind>& child : pass.handle.template children<Kind>())
    child.handle.send(DeletionStarted{}).check();
}

// Returns a reconciler for a claim or a composite. They differ only in `compose`, which creates the
// children that the resource should have.
template <class Kind>
auto make_reconciler(void (*compose)(Pass<Kind>&)) {
  return [compose](Pass<Kind>& pass) {
    if (pass.data.common.deleting) {
      delete_children<Composite>(pass);
      delete_children<Managed>(pass);
    } else {
      compose(pass);
    }
    pass.send(typename Kind::Reconciled{});
    if (pass.data.common.deleting) pass.handle.remove().check();
    return Next::done();
  };
}

void bind_site(Pass<Claim>& claim) {
  apply<Composite>(claim, name_for("XSite", claim.name.name), claim.data.spec.parameters);
}

void compose_site(Pass<Composite>& site) {
  apply<Managed>(site, name_for("File", "index.html"),
                 {{"content", site.data.spec.parameters.at("title") + '\n'}});
  apply<Composite>(site, name_for("XAssets", site.name.name), site.data.spec.parameters);
}

void compose_assets(Pass<Composite>& assets) {
  const std::string& title = assets.data.spec.parameters.at("title");
  apply<Managed>(assets, name_for("File", "style.css"), {{"content", "/* " + title + " */\n"}});
  apply<Managed>(assets, name_for("File", "logo.svg"), {{"content", "<svg/>\n"}});
}

template <class Kind>
void print_all(Engine& engine) {
  for (const View<Kind>& view : engine.list<Kind>()) {
    std::cout << view.name;
    for (const Condition& condition : view.status.conditions) {
      std::cout << ' ' << condition.type << '=' << name_of(condition.status);
      if (!condition.message.empty()) std::cout << " (" << condition.message << ')';
    }
    std::cout << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) throw UsageError("usage: files JOURNAL FOLDER [TITLE]");
  Files files(argv[2]);
  Engine engine(argv[1], {.rules = Rules::of<Claim>()});

  const Handle<Claim> claim = engine.ensure<Claim>(name_for("Site", "home"));
  if (argc > 3) {
    claim.send(Claim::Specified{.parameters = {{"title", argv[3]}}}).check();
  } else {
    claim.send(DeletionStarted{}).check();
  }

  Runtime runtime(engine, {.on_failure = [](const Runtime::Failure& failure) {
                    std::cerr << failure.name << ": " << failure.what << '\n';
                  }});
  runtime.reconcile<Claim>(make_reconciler(bind_site));
  runtime.reconcile<Composite>({.kind = "files.example/XSite"}, make_reconciler(compose_site));
  runtime.reconcile<Composite>({.kind = "files.example/XAssets"}, make_reconciler(compose_assets));
  // A file's name is known before the file is written, and a new file is visible immediately, so
  // creation needs no grace period.
  runtime.reconcile<Managed>(
      ManagedReconciler(files, {.deterministic_names = true, .creation_grace = {}}));
  runtime.run_until_idle();

  print_all<Claim>(engine);
  print_all<Composite>(engine);
  print_all<Managed>(engine);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
