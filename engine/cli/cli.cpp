#include <recount/cli.hpp>

#include <algorithm>
#include <map>

#include <CLI/CLI.hpp>

#include "engine/cli/commands.hpp"
#include "engine/cli/text.hpp"

namespace recount::cli {
namespace {

constexpr const char* time_help =
    "TIME is 2026-01-31T10:00:05Z, a time of day in UTC, @123 for a record, or 10m before the "
    "end.\n";

class Parser {
 public:
  explicit Parser(Request& request) : request_(&request) {
    app_.require_subcommand(0, 1);
    app_.footer(
        "A SOURCE is an audit log, a watch stream, a kubectl dump, a folder of them, or a "
        "journal.\n"
        "Start with: recount status -f audit.log");

    CLI::App* status =
        question("status", "Show states, conditions and replica counts at one moment", run_status);
    time(status, "--at", request.at, "The moment; the default is the end");
    status->footer(std::string(time_help) +
                   "Example: recount status -f audit.log deploy/web --at 10:00:05");

    CLI::App* timeline =
        question("timeline", "Show what changed, when, and what caused it", run_timeline);
    time(timeline, "--since", request.since, "Start here");
    time(timeline, "--until", request.until, "Stop here");
    timeline->add_flag("--events", request.events, "List every record, with its fields");
    timeline->add_flag("--follow", request.follow, "Go on as a journal grows")->excludes("--until");
    timeline->footer(std::string(time_help) +
                     "Example: recount timeline -f audit.log deploy/web --since 10m");

    CLI::App* replay = reader(
        "replay", "Replay every event, and check that the outcome is as recorded", run_replay);
    time(replay, "--until", request.until, "Stop here");
    replay->footer(std::string(time_help) + "Example: recount replay -f incident.journal");

    CLI::App* import =
        reader("import", "Save captures in a journal, which is quicker to ask", run_import);
    import->add_option("--into", request.into, "A journal, or a new folder for one")
        ->required()
        ->type_name("JOURNAL");
    import->footer("Example: recount import -f audit.log -f dump.yaml --into incident.journal");

    CLI::App* bench =
        command("bench", "Time recount against SQLite, RocksDB and bare Boost.MSM", run_bench);
    bench->add_option("folder", request.folder, "On the disk to try; the default is this folder")
        ->type_name("FOLDER");
    bench->footer(
        "It takes under a minute, and 200 MB that it gives back.\n"
        "Example: recount bench /var/lib/my-controller");
  }

  Exit run(std::vector<std::string> arguments) {
    const std::string first = arguments.empty() ? "--help" : arguments.front();
    if (!first.starts_with('-') && !runners_.contains(first)) {
      throw CLI::ExtrasError("there is no command \"" + first + "\"; see recount --help", 2);
    }
    std::ranges::reverse(arguments);
    try {
      app_.parse(arguments);
      if (app_.get_subcommands().empty()) throw CLI::CallForHelp();
    } catch (const CLI::RequiredError& error) {
      if (!request_->sources.empty()) throw;
      throw CLI::RequiredError("name a capture or a journal with -f", error.get_exit_code());
    } catch (const CLI::Success& help) {
      app_.exit(help, request_->console.out, request_->console.err);
      return Exit::answered;
    }
    if (!name_.empty()) request_->target += '/' + name_;
    request_->json = output_ == "json";
    return runners_.at(app_.get_subcommands().front()->get_name())(*request_);
  }

 private:
  using Runner = Exit (*)(const Request&);

  CLI::App* command(const std::string& name, const std::string& summary, Runner runner) {
    runners_[name] = runner;
    CLI::App* app = app_.add_subcommand(name, summary);
    app->add_option("-o,--output", output_, "table or json")
        ->check(CLI::IsMember({"table", "json"}).description(""))
        ->type_name("FORMAT");
    return app;
  }

  CLI::App* reader(const std::string& name, const std::string& summary, Runner runner) {
    CLI::App* app = command(name, summary, runner);
    app->add_option("-f,--filename", request_->sources,
                    "A capture, a folder, a journal, or - for standard input; can be repeated")
        ->required()
        ->allow_extra_args(false)
        ->type_name("SOURCE");
    app->add_option("--rules", request_->profiles, "Use this profile of the rules; can be repeated")
        ->allow_extra_args(false)
        ->type_name("NAME");
    time(app, "--captured-at", request_->captured_at,
         "When the dumps were taken; the default is the newest time in them");
    return app;
  }

  CLI::App* question(const std::string& name, const std::string& summary, Runner runner) {
    CLI::App* app = reader(name, summary, runner);
    app->add_option("resource", request_->target, "Only these, such as pods or deploy/web")
        ->type_name("KIND[/NAME]");
    app->add_option("name", name_, "The name, if it is given apart")->type_name("NAME");
    app->add_option("-n,--namespace", request_->space, "Only this namespace")->type_name("NAME");
    app->add_flag("-A,--all-namespaces")
        ->description("All namespaces, which is the default")
        ->excludes("--namespace");
    app->add_flag("--recorded", request_->recorded,
                  "Show what the journal's writer concluded at the time")
        ->excludes("--rules");
    return app;
  }

  static void time(CLI::App* app, const std::string& flag, std::optional<std::string>& text,
                   const std::string& help) {
    app->add_option_function<std::string>(
           flag, [&text](const std::string& given) { text = given; }, help)
        ->type_name("TIME");
  }

  Request* request_;
  CLI::App app_{"Rebuilds the conditions and replica counts of resources from their events.",
                "recount"};
  std::string output_;
  std::string name_;
  std::map<std::string, Runner> runners_;
};

}  // namespace

int run(std::vector<std::string> arguments, const Console& console, const Rules& host_rules) {
  try {
    Request request{.console = console, .host_rules = host_rules};
    const Exit exit = Parser(request).run(std::move(arguments));
    if (console.out.flush()) return static_cast<int>(exit);
    console.err << "error: the output could not be written\n";
  } catch (const std::exception& error) {
    console.out.flush();
    console.err << "error: " << printable(error.what()) << '\n';
  }
  return static_cast<int>(Exit::failed);
}

}  // namespace recount::cli
