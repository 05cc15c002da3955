// Defines the commands, their flags and their --help text, parses the arguments into a Request, and
// runs the chosen command. The script engine/package/kubectl_complete-recount reads the --help text
// for shell completion.

#include <recount/cli.hpp>

#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include <recount/error.hpp>

#include "engine/cli/commands/commands.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/cli/size_option.hpp"
#include "engine/incident/query/duration.hpp"
#include "journal/journal.hpp"

namespace recount::cli {
namespace {

constexpr const char* time_help =
    "TIME is 2026-01-31T10:00:05Z, a time of day in UTC, @123 for a record, or 10m before the "
    "end.\n";

constexpr const char* upkeep_group = "Looking after a journal";
constexpr int first_year = 1971;
constexpr int last_year = 2199;

// A shell expands `-f *.yaml` to `-f a.yaml b.yaml`, where the second file would be taken for a
// resource name. This check gives that mistake a clear error.
void check_each_file_has_flag(const std::vector<std::string>& arguments) {
  for (std::size_t at = 0; at + 2 < arguments.size(); ++at) {
    const std::string& word = arguments[at + 2];
    if (std::error_code missing; arguments[at] == "-f" &&
                                 std::filesystem::path(word).has_extension() &&
                                 std::filesystem::is_regular_file(word, missing))
      throw UsageError(word + ": give each file an -f of its own, or give their folder");
  }
}

// Parses one command line into `request`, which must outlive the parser.
class Parser {
 public:
  explicit Parser(Request& request) : request_(&request) {
    app_.require_subcommand(0, 1);
    app_.set_version_flag(
        "--version",
        fmt::format("recount {}, journal format {}", RECOUNT_VERSION, journal::format_version),
        "Print the release, and the format of the journals that it writes");
    app_.footer(
        "A SOURCE is an audit log, a watch stream, a kubectl dump, the cluster-version "
        "operator's log,\na folder or archive of them, such as a must-gather, or a journal.\n"
        "Start with: recount why -f audit.log");

    CLI::App* why = add_query_command("why", "Find what is stuck, and its root causes", run_why);
    add_time_option(why, "--at", request.at, "The moment; the default is the end");
    why->footer(std::string(time_help) + "Example: recount why -f must-gather.tar.gz");

    CLI::App* status = add_query_command(
        "status", "Show states, conditions and replica counts at one moment", run_status);
    add_recorded_flag(status);
    add_time_option(status, "--at", request.at, "The moment; the default is the end");
    status->footer(std::string(time_help) +
                   "Example: recount status -f audit.log deploy/web --at 10:00:05");

    CLI::App* timeline =
        add_query_command("timeline", "Show what changed, when, and what caused it", run_timeline);
    add_recorded_flag(timeline);
    add_time_option(timeline, "--since", request.since, "Start here");
    add_time_option(timeline, "--until", request.until, "Stop here");
    timeline
        ->add_option("--field", request.fields,
                     "Only this count, condition or other field; can be repeated")
        ->type_name("NAME")
        ->allow_extra_args(false);
    timeline->add_flag("--events", request.events, "List every record, with its fields");
    timeline->add_flag("--follow", request.follow, "Go on as a journal grows")->excludes("--until");
    timeline->footer(std::string(time_help) +
                     "Example: recount timeline -f audit.log deploy/web --since 10m");

    add_report();
    add_investigations();
    add_recorder();

    CLI::App* replay = add_source_command(
        "replay", "Replay every event, and check that the outcome is as recorded", run_replay);
    add_time_option(replay, "--until", request.until, "Stop here");
    replay->footer(std::string(time_help) + "Example: recount replay -f incident.journal");

    CLI::App* import = add_source_command(
        "import", "Save captures in a journal, which is quicker to ask", run_import);
    import->add_option("--into", request.into, "A journal, or a new folder for one")
        ->required()
        ->type_name("JOURNAL");
    import->footer("Example: recount import -f audit.log -f dump.yaml --into incident.journal");

    CLI::App* plan = add_command("plan", "Show the stages and lanes of an OpenShift payload",
                                 run_plan, {"json", "dot"});
    plan->add_option("-f,--filename,--payload", request.folder, "A folder of manifests")
        ->required()
        ->type_name("DIR");
    plan->add_option("--mode", request.mode, "install, or upgrade, which is the default")
        ->check(CLI::IsMember({"install", "upgrade"}).description(""))
        ->type_name("MODE");
    add_rules_option(plan);
    plan->footer(
        "Example: recount plan -f release-manifests --mode install --rules namespace-gate");

    CLI::App* describe =
        add_command("describe", "Show a kind's states, events, guards and conditions", run_describe,
                    {"json", "mermaid", "dot"});
    describe->add_option("kind", request.target, "Without one, the kinds are listed")
        ->type_name("KIND");
    describe->footer("Example: recount describe clusterversion -o dot | dot -Tsvg > machine.svg");

    CLI::App* bench =
        add_command("bench", "Time recount against SQLite, RocksDB and bare Boost.MSM", run_bench);
    bench->add_option("folder", request.folder, "On the disk to try; the default is this folder")
        ->type_name("FOLDER");
    bench->footer(
        "It takes under a minute, and 200 MB that it gives back.\n"
        "Example: recount bench /var/lib/my-controller");

    add_upkeep();
  }

  Exit run(std::vector<std::string> arguments) {
    const std::string first = arguments.empty() ? "--help" : arguments.front();
    if (!first.starts_with('-') && !runners_.contains(first)) {
      throw CLI::ExtrasError("there is no command \"" + first + "\"; see recount --help", 2);
    }
    const std::vector<std::string> arguments_given = arguments;
    std::ranges::reverse(arguments);
    try {
      app_.parse(arguments);
      if (app_.get_subcommands().empty()) throw CLI::CallForHelp();
    } catch (const CLI::RequiredError& error) {
      if (!request_->sources.empty() || request_->folder != "." || first == "record") throw;
      if (app_.get_subcommand(first)->get_group() == upkeep_group)
        throw CLI::RequiredError("name a journal with -f", error.get_exit_code());
      if (first == "plan")
        throw CLI::RequiredError("name a folder of manifests with -f", error.get_exit_code());
      throw CLI::RequiredError("name a capture or a journal with -f", error.get_exit_code());
    } catch (const CLI::ExtrasError&) {
      check_each_file_has_flag(arguments_given);
      throw;
    } catch (const CLI::Success& help) {
      app_.exit(help, request_->console.out, request_->console.err);
      return Exit::answered;
    }
    if (!request_->target.empty()) check_each_file_has_flag(arguments_given);
    if (!resource_name_.empty()) request_->target += '/' + resource_name_;
    return runners_.at(app_.get_subcommands().front()->get_name())(*request_);
  }

 private:
  using Runner = Exit (*)(const Request&);

  // Adds a command with the -o flag. `formats` lists the output formats besides "table". A command
  // whose first format is "yaml" has no table, and prints YAML by default.
  CLI::App* add_command(const std::string& name, const std::string& summary, Runner runner,
                        const std::vector<std::string>& formats = {"json"}) {
    runners_[name] = runner;
    CLI::App* app = app_.add_subcommand(name, summary);
    const std::string choices =
        fmt::format("{}{}", formats.front() == "yaml" ? "" : "table, ", fmt::join(formats, ", "));
    const auto choose = [this, formats, choices](const std::string& given) {
      const std::map<std::string, Output> outputs{{"json", Output::json},
                                                  {"yaml", Output::table},
                                                  {"mermaid", Output::mermaid},
                                                  {"dot", Output::dot}};
      if (given == "table" && formats.front() != "yaml") return;
      if (std::ranges::count(formats, given) == 0)
        throw CLI::ValidationError("--output",
                                   fmt::format("\"{}\" is none of: {}", given, choices));
      request_->output = outputs.at(given);
    };
    app->add_option_function<std::string>("-o,--output", choose, "One of: " + choices)
        ->type_name("FORMAT");
    return app;
  }

  void add_report() {
    CLI::App* report =
        add_query_command("report", "Write one page that shows the whole incident", run_report);
    report->add_option("--out", request_->out, "The page, or - for standard output")
        ->required()
        ->type_name("FILE.html");
    add_time_option(
        report, "--at", request_->at,
        "The moment to open on; the default is the end, or an earlier failure if all is well by "
        "then");
    add_time_option(report, "--since", request_->since, "Start here");
    add_time_option(report, "--until", request_->until, "Stop here");
    add_recorded_flag(report);
    add_audit_options(report);
    report->footer(std::string(time_help) +
                   "Example: recount report -f audit.log -n shop --out incident.html");
  }

  void add_recorder() {
    CLI::App* record =
        add_command("record", "Watch a cluster through kubectl, and keep what happens", run_record);
    record->add_option("--into", request_->into, "An earlier recording, or a new folder")
        ->required()
        ->type_name("JOURNAL");
    record
        ->add_option("kinds", request_->kinds,
                     "Kinds or categories, as for kubectl; the default is workloads, Nodes, "
                     "Events, and the other kinds that have machines")
        ->delimiter(',')
        ->type_name("KIND");
    add_namespace_options(record);
    record->add_option("--context", request_->context, "The default is the current one")
        ->type_name("NAME");
    record->add_option("--kubeconfig", request_->kubeconfig, "As for kubectl")->type_name("FILE");
    add_time_option(record, "--keep-for", request_->keep_for, "Drop what is older, such as 48h")
        ->type_name("DURATION");
    add_keep_size_option(record);
    record->footer(
        "It only reads, and goes on until Ctrl-C. Other commands can ask the journal meanwhile.\n"
        "Example: recount record --into flight.journal -n shop --keep-for 48h");
  }

  void add_investigations() {
    CLI::App* audit =
        add_query_command("audit", "Check each reported status against the facts", run_audit);
    add_audit_options(audit);
    audit->footer(
        "It knows Deployments, ReplicaSets, StatefulSets, ClusterVersions, provisioning requests, "
        "and the\nkinds of Crossplane and Cluster API. "
        "It exits with 1 if it finds a contradiction.\n"
        "Example: recount audit -f audit.log --settle 10s");

    CLI::App* get = add_query_command("get", "Print an object as it was at one moment", run_get,
                                      {"yaml", "json"});
    add_time_option(get, "--at", request_->at, "The moment; the default is the end");
    get->footer(std::string(time_help) +
                "Example: recount get -f audit.log deploy/web --at 10:00:05");

    CLI::App* diff =
        add_query_command("diff", "Show which fields changed, and who changed them", run_diff);
    add_time_option(diff, "--since", request_->since,
                    "Compare this moment; the default is the start");
    add_time_option(diff, "--until", request_->until, "With this one; the default is the end");
    diff->footer(std::string(time_help) +
                 "Example: recount diff -f audit.log deploy/web --since 10m");
  }

  void add_upkeep() {
    const auto add = [this](const std::string& name, const std::string& summary, Runner runner,
                            const std::string& example) {
      CLI::App* app = add_command(name, summary, runner)->group(upkeep_group);
      app->add_option("-f,--filename", request_->folder, "The journal")
          ->required()
          ->type_name("JOURNAL");
      return app->footer(
          fmt::format("Example: recount {} -f /var/lib/app/journal{}", name, example));
    };
    const auto add_into_option = [this](CLI::App* app) {
      app->add_option("--into", request_->into, "A new or empty folder")
          ->required()
          ->type_name("FOLDER");
      return app;
    };
    add("info", "Show a journal's format, span, rules, counts and sizes", run_info, "");
    add_rules_option(add("verify", "Check every checksum, index entry, snapshot and transition",
                         run_verify, ""));
    add_rules_option(
        add_into_option(add("backup", "Make a verified copy, even while it is being written",
                            run_backup, " --into /backups/monday")));
    add_into_option(add("repair", "Save what can be saved into a new journal, and say what is lost",
                        run_repair, " --into saved"));
    CLI::App* prune = add("prune", "Drop old records, and keep the state that they led to",
                          run_prune, " --before 30d --dry-run");
    add_time_option(prune, "--before", request_->until, "Records before this may go");
    add_keep_size_option(prune);
    prune->add_flag("--dry-run", request_->is_dry_run, "Only say what would go");
    prune->footer(time_help + prune->get_footer());
  }

  // Adds a command that reads captures or journals with -f.
  CLI::App* add_source_command(const std::string& name, const std::string& summary, Runner runner,
                               const std::vector<std::string>& formats = {"json"}) {
    CLI::App* app = add_command(name, summary, runner, formats);
    app->add_option(
           "-f,--filename", request_->sources,
           "A capture, folder, archive or journal, or - for standard input; can be repeated")
        ->required()
        ->allow_extra_args(false)
        ->type_name("SOURCE");
    add_rules_option(app);
    add_time_option(app, "--captured-at", request_->captured_at,
                    "When the dumps were taken; the default is the newest time in them");
    app->add_option("--year", request_->year,
                    "The year in which a log starts, if nothing else tells")
        ->check(CLI::Range(first_year, last_year).description(""))
        ->type_name("YEAR");
    app->add_option("--payload", request_->payloads,
                    "The manifests of an OpenShift release; can be repeated")
        ->allow_extra_args(false)
        ->type_name("DIR");
    app->add_option("--level", request_->levels,
                    "An operator's run level, where there is no payload; can be repeated")
        ->allow_extra_args(false)
        ->type_name("NAME=LEVEL");
    return app;
  }

  void add_rules_option(CLI::App* app) {
    app->add_option("--rules", request_->profiles, "Use this profile of the rules; can be repeated")
        ->allow_extra_args(false)
        ->type_name("NAME");
  }

  // Adds a command that reads sources, and that can be narrowed to some resources.
  CLI::App* add_query_command(const std::string& name, const std::string& summary, Runner runner,
                              const std::vector<std::string>& formats = {"json"}) {
    CLI::App* app = add_source_command(name, summary, runner, formats);
    app->add_option("resource", request_->target, "Only these, such as pods or deploy/web")
        ->type_name("KIND[/NAME]");
    app->add_option("name", resource_name_, "The name, if it is given apart")->type_name("NAME");
    add_namespace_options(app);
    return app;
  }

  void add_namespace_options(CLI::App* app) {
    app->add_option("-n,--namespace", request_->space, "Only this namespace")->type_name("NAME");
    app->add_flag("-A,--all-namespaces")
        ->description("All namespaces, which is the default")
        ->excludes("--namespace");
  }

  void add_audit_options(CLI::App* app) {
    add_time_option(app, "--settle", request_->settle,
                    "How long a report may lag, such as 10s; the default is each kind's own")
        ->type_name("DURATION");
    app->add_flag("--complete", request_->is_complete,
                  "The capture has every object of the kinds and namespaces that it has");
  }

  void add_keep_size_option(CLI::App* app) {
    const auto store = [this](const std::string& text) {
      request_->keep_size = size_in_bytes(text);
    };
    app->add_option_function<std::string>("--keep-size", store,
                                          "Keep about this much, such as 500MB")
        ->type_name("SIZE");
  }

  void add_recorded_flag(CLI::App* app) {
    app->add_flag("--recorded", request_->recorded,
                  "Show what the journal's writer concluded at the time")
        ->excludes("--rules");
  }

  // Adds a TIME or DURATION flag. The text is stored unparsed, because the meaning of a TIME
  // depends on the journal.
  static CLI::Option* add_time_option(CLI::App* app, const std::string& flag,
                                      std::optional<std::string>& text, const std::string& help) {
    const auto store = [flag, &text](const std::string& given) {
      // A duration counts back from the end, or is a length of time. With a negative duration,
      // `prune --before` and `record --keep-for` would delete all the history.
      if (incident::parse_duration(given).value_or(Duration::zero()) < Duration::zero())
        throw UsageError(
            fmt::format("{}: \"{}\" is negative; leave out the minus sign", flag, given));
      text = given;
    };
    return app->add_option_function<std::string>(flag, store, help)->type_name("TIME");
  }

  Request* request_;
  CLI::App app_{"Rebuilds the conditions and replica counts of resources from their events.",
                "recount"};
  std::string resource_name_;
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
    console.err << "error: " << escape_for_terminal(error.what()) << '\n';
  }
  return static_cast<int>(Exit::failed);
}

}  // namespace recount::cli
