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

#include "engine/capture/clusters/cluster_error.hpp"
#include "engine/cli/commands/commands.hpp"
#include "engine/cli/connection_arguments.hpp"
#include "engine/cli/render/text.hpp"
#include "engine/cli/shared_options.hpp"
#include "journal/journal.hpp"

namespace recount::cli {
namespace {

constexpr const char* time_help =
    "TIME is a timestamp (2026-01-31T10:00:05Z), a time of day in UTC (10:00:05), a record\n"
    "number (@123), or a duration before the end of the source (10m, 1.5h).\n"
    "\n";

constexpr const char* maintenance_group = "Journal maintenance";

// A shell expands `-f *.yaml` to `-f a.yaml b.yaml`, where the second file would be taken for a
// resource name. This check gives that mistake a clear error.
void check_each_file_has_flag(const std::vector<std::string>& arguments) {
  for (std::size_t at = 0; at + 2 < arguments.size(); ++at) {
    const std::string& word = arguments[at + 2];
    if (std::error_code missing; arguments[at] == "-f" &&
                                 std::filesystem::path(word).has_extension() &&
                                 std::filesystem::is_regular_file(word, missing))
      throw UsageError(word + ": put -f before each file, or pass the folder that holds the files");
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
        "Print recount's version and the journal format that it writes");
    app_.footer(
        "Most commands read one or more sources, given with -f. A source is a capture or a "
        "journal.\n"
        "A capture is an audit log, a watch stream, a kubectl dump, the cluster-version "
        "operator's\n"
        "log, or a folder or archive of these, such as a must-gather. A journal is the event log\n"
        "that recount itself writes. Without -f, why, status, audit and report read the live "
        "cluster\n"
        "of the current kubectl context.\n"
        "\n"
        "Run `recount COMMAND --help` for the options of a command.\n"
        "Start with: recount why, or recount why -f audit.log");

    // --help lists the commands in this order.
    add_why();
    add_status();
    add_timeline();
    add_report();
    add_audit();
    add_get();
    add_diff();
    add_record();
    add_replay();
    add_import();
    add_plan();
    add_describe();
    add_bench();
    add_maintenance_commands();
    // These refuse a shared journal with a reason, which an unknown flag would prevent.
    for (const char* command : {"import", "repair", "restore", "prune", "checkpoint"})
      app_.get_subcommand(command)->add_option("--name", request.name)->group("");
  }

  Exit run(std::vector<std::string> arguments) {
    const ConnectionArguments connections(arguments);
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
      if (!request_->sources.empty() || request_->folder != "." || first == "record" ||
          first == "report")
        throw;
      if (app_.get_subcommand(first)->get_group() == maintenance_group)
        throw CLI::RequiredError("-f is required; use it to name a journal", error.get_exit_code());
      if (first == "plan")
        throw CLI::RequiredError("-f is required; use it to name a folder of manifests",
                                 error.get_exit_code());
      throw CLI::RequiredError("-f is required; use it to name a capture or a journal",
                               error.get_exit_code());
    } catch (const CLI::ExtrasError&) {
      check_each_file_has_flag(arguments_given);
      throw;
    } catch (const CLI::Success& help) {
      app_.exit(help, request_->console.out, request_->console.err);
      return Exit::answered;
    }
    if (!request_->target.empty()) check_each_file_has_flag(arguments_given);
    if (!resource_name_.empty()) request_->target += '/' + resource_name_;
    const std::string command = app_.get_subcommands().front()->get_name();
    connections.resolve(command, *request_);
    return runners_.at(command)(*request_);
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
        throw CLI::ValidationError(
            "--output",
            fmt::format("\"{}\" is not a format of this command; use one of: {}", given, choices));
      request_->output = outputs.at(given);
    };
    app->add_option_function<std::string>("-o,--output", choose,
                                          "The output format. One of: " + choices)
        ->type_name("FORMAT");
    return app;
  }

  void add_why() {
    CLI::App* why =
        add_query_command("why", "Find the stuck resources and their root causes", run_why);
    allow_live_cluster(why, *request_);
    add_time_option(why, "--at", request_->at,
                    "The time to look at (default: the end of the source)");
    why->add_flag("--exit-code", request_->has_exit_code, "Exit with 1 if there is a cause");
    why->footer(std::string(time_help) + "Example: recount why -f must-gather.tar.gz");
  }

  void add_status() {
    CLI::App* status = add_query_command(
        "status", "Show states, conditions and replica counts at a given time", run_status);
    allow_live_cluster(status, *request_);
    add_recorded_flag(status, *request_);
    add_time_option(status, "--at", request_->at,
                    "The time to look at (default: the end of the source)");
    status->add_flag("--all", request_->shows_all,
                     "Also show the rows with nothing to say, such as old ReplicaSets");
    status->footer(std::string(time_help) +
                   "Example: recount status -f audit.log deploy/web --at 10:00:05");
  }

  void add_timeline() {
    CLI::App* timeline =
        add_query_command("timeline", "Show what changed, when, and what caused it", run_timeline);
    add_recorded_flag(timeline, *request_);
    add_time_option(timeline, "--since", request_->since,
                    "Start at this time (default: the start of the source)");
    add_time_option(timeline, "--until", request_->until,
                    "Stop at this time (default: the end of the source)");
    timeline
        ->add_option("--field", request_->fields,
                     "Show only changes to this field, such as a count or a condition\n"
                     "(can be repeated)")
        ->type_name("NAME")
        ->allow_extra_args(false);
    timeline->add_flag("--events", request_->events,
                       "Also list every journal record, with its fields");
    timeline
        ->add_flag("--follow", request_->follow,
                   "Keep printing changes as the journal grows, until Ctrl-C")
        ->excludes("--until");
    timeline->footer(std::string(time_help) +
                     "Example: recount timeline -f audit.log deploy/web --since 10m");
  }

  void add_report() {
    CLI::App* report = add_query_command(
        "report", "Write one HTML page that shows the whole incident", run_report);
    allow_live_cluster(report, *request_);
    report
        ->add_option("--out", request_->out,
                     "A new file, an earlier report, or - for standard output")
        ->required()
        ->type_name("FILE.html");
    add_time_option(report, "--at", request_->at,
                    "The time at which the page opens (default: the end of the source,\n"
                    "or an earlier failure if nothing is wrong at the end)");
    add_time_option(report, "--since", request_->since,
                    "Start at this time (default: the start of the source)");
    add_time_option(report, "--until", request_->until,
                    "Stop at this time (default: the end of the source)");
    add_recorded_flag(report, *request_);
    add_audit_options(report, *request_);
    report->footer(std::string(time_help) +
                   "Example: recount report -f audit.log -n shop --out incident.html");
  }

  void add_audit() {
    CLI::App* audit = add_query_command(
        "audit", "Check the status that each controller reported against the facts", run_audit);
    allow_live_cluster(audit, *request_);
    add_audit_options(audit, *request_);
    audit->footer(
        "The audit covers Deployments, ReplicaSets, StatefulSets, DaemonSets, Jobs,\n"
        "ClusterVersions, provisioning requests, and the Crossplane and Cluster API kinds.\n"
        "The exit status is 1 if a reported status contradicts the facts.\n"
        "\n"
        "Example: recount audit -f audit.log --settle 10s");
  }

  void add_get() {
    CLI::App* get = add_query_command("get", "Print a Kubernetes object as it was at a given time",
                                      run_get, {"yaml", "json"});
    add_time_option(get, "--at", request_->at,
                    "The time to look at (default: the end of the source)");
    get->footer(std::string(time_help) +
                "Example: recount get -f audit.log deploy/web --at 10:00:05");
  }

  void add_diff() {
    CLI::App* diff =
        add_query_command("diff", "Show which fields changed, and who changed them", run_diff);
    add_time_option(diff, "--since", request_->since,
                    "The earlier time to compare (default: the start of the source)");
    add_time_option(diff, "--until", request_->until,
                    "The later time to compare (default: the end of the source)");
    diff->add_flag("--spec", request_->is_spec_only,
                   "Leave out status, and the objects that only controllers made");
    diff->footer(std::string(time_help) +
                 "Example: recount diff -f audit.log deploy/web --since 10m");
  }

  void add_record() {
    CLI::App* record = add_command(
        "record", "Watch a cluster through kubectl and save its changes in a journal", run_record);
    record
        ->add_option("--into", request_->into,
                     "An earlier recording to continue, or the folder for a new one")
        ->required()
        ->type_name("JOURNAL");
    record
        ->add_option("resources", request_->kinds,
                     "The kinds or categories to record, named as in kubectl (default:\n"
                     "the built-in kinds and those of --kinds, apart from Secrets)")
        ->delimiter(',')
        ->type_name("KIND");
    add_namespace_options(record, *request_);
    add_kinds_option(record, *request_);
    add_cluster_options(record, *request_);
    add_time_option(record, "--keep-for", request_->keep_for,
                    "Delete history that is older than this, such as 48h or 7d")
        ->type_name("DURATION");
    add_keep_size_option(record, *request_);
    add_keep_values_flag(record, *request_);
    record
        ->add_flag("--once", request_->is_once,
                   "List the kinds that `recount why` reads from a live cluster, save\n"
                   "them, and exit")
        ->excludes("--keep-for")
        ->excludes("--keep-size");
    record->footer(
        "This command changes nothing in the cluster. Without --once, it runs until you press "
        "Ctrl-C.\n"
        "Other commands can read the journal while it is being recorded.\n"
        "\n"
        "Example: recount record --into flight.journal -n shop --keep-for 48h");
  }

  void add_replay() {
    CLI::App* replay = add_source_command(
        "replay", "Replay every event and compare the result with what was recorded", run_replay);
    add_time_option(replay, "--until", request_->until,
                    "Stop at this time (default: the end of the source)");
    replay->footer(
        std::string(time_help) +
        "The exit status is 1 if the same rules give a different result, or if this build\n"
        "has none of the machines that the journal's host defined.\n"
        "\n"
        "Example: recount replay -f incident.journal");
  }

  void add_import() {
    CLI::App* import = add_source_command(
        "import", "Save captures in a journal, so that later commands run faster", run_import);
    import
        ->add_option("--into", request_->into,
                     "An existing journal to add to, or the folder for a new journal")
        ->required()
        ->type_name("JOURNAL");
    import->footer("Example: recount import -f audit.log -f dump.yaml --into incident.journal");
  }

  void add_plan() {
    CLI::App* plan =
        add_command("plan", "Show the order in which an OpenShift release applies its manifests",
                    run_plan, {"json", "dot"});
    plan->add_option("-f,--filename,--payload", request_->folder,
                     "The folder that holds the release's manifests")
        ->required()
        ->type_name("DIR");
    plan->add_option("--mode", request_->mode,
                     "What to plan: install or upgrade (default: upgrade)")
        ->check(CLI::IsMember({"install", "upgrade"}).description(""))
        ->type_name("MODE");
    add_replay_options(plan, *request_);
    plan->add_flag("--exit-code", request_->has_exit_code, "Exit with 1 if the plan has warnings");
    plan->footer(
        "Example: recount plan -f release-manifests --mode install --rules namespace-gate");
  }

  void add_describe() {
    CLI::App* describe =
        add_command("describe", "Show a kind's states, events, guards and conditions", run_describe,
                    {"json", "mermaid", "dot"});
    describe->add_option("kind", request_->target, "The kind to describe (default: list all kinds)")
        ->type_name("KIND");
    describe->footer("Example: recount describe clusterversion -o dot | dot -Tsvg > machine.svg");
  }

  void add_bench() {
    CLI::App* bench = add_command(
        "bench", "Compare recount's speed with SQLite, RocksDB and plain Boost.MSM", run_bench);
    bench
        ->add_option("folder", request_->folder,
                     "A folder on the disk to measure (default: the current folder)")
        ->type_name("FOLDER");
    bench->footer(
        "The benchmark takes under a minute. It writes about 250 MB of temporary files.\n"
        "\n"
        "Example: recount bench /var/lib/my-controller");
  }

  void add_maintenance_commands() {
    const auto add = [this](const std::string& name, const std::string& summary, Runner runner,
                            const std::string& example) {
      CLI::App* app = add_command(name, summary, runner)->group(maintenance_group);
      app->add_option("-f,--filename", request_->folder, "The journal's folder")
          ->required()
          ->type_name("JOURNAL");
      return app->footer(
          fmt::format("Example: recount {} -f /var/lib/app/journal{}", name, example));
    };
    const auto add_into_option = [this](CLI::App* app) {
      app->add_option("--into", request_->into,
                      "The folder for the new journal; it must be new or empty")
          ->required()
          ->type_name("FOLDER");
      return app;
    };
    allow_shared_journal(
        add("info", "Show a journal's format, time range, rules, counts and size", run_info, ""),
        *request_);
    CLI::App* verify =
        add("verify", "Check every checksum, index entry, snapshot and transition", run_verify, "");
    allow_shared_journal(verify, *request_);
    add_replay_options(verify, *request_);
    CLI::App* backup =
        add("backup", "Make a verified copy of a journal, even while it is being written",
            run_backup, " --into /backups/monday");
    allow_shared_journal(backup, *request_);
    add_replay_options(add_into_option(backup), *request_);
    backup->add_flag("--incremental", request_->is_incremental,
                     "If --into is an earlier backup, add only the records that it lacks");
    CLI::App* restore = add_into_option(
        add("restore", "Copy a backup into a new journal, as it was at a chosen time", run_restore,
            " --at 2026-03-14T09:00:00Z --into restored"));
    add_time_option(restore, "--at", request_->at, "The time or the record to restore to");
    restore->get_option("--at")->required();
    restore->footer(time_help + restore->get_footer());
    add_into_option(add("repair",
                        "Salvage a damaged journal into a new one, and report what is lost",
                        run_repair, " --into saved"));
    CLI::App* prune = add("prune", "Delete old records, but keep the state that they produced",
                          run_prune, " --before 30d --dry-run");
    add_time_option(prune, "--before", request_->until, "Delete the records before this time");
    add_keep_size_option(prune, *request_);
    add_kinds_option(prune, *request_);
    prune->add_flag("--dry-run", request_->is_dry_run,
                    "Show what would be deleted, without deleting it");
    prune->footer(time_help + prune->get_footer());
    add_forget_options(add("forget", "Erase removed resources from a journal's history", run_forget,
                           " --all -n acme"),
                       *request_);
    CLI::App* preview =
        add("preview", "Show what deploying this build would change in a journal", run_preview, "");
    allow_shared_journal(preview, *request_);
    add_replay_options(preview, *request_);
    preview->footer(
        "Run this with a tool that is built from the new machines. It writes nothing.\n"
        "The exit status is 1 if a state would change, or if the journal would not open.\n\n" +
        preview->get_footer());
    CLI::App* checkpoint =
        add("checkpoint", "Store a snapshot, so that any next build can open a journal",
            run_checkpoint, "");
    checkpoint->footer(
        "Run this with a tool that is built from the machines that last wrote the journal.\n\n" +
        checkpoint->get_footer());
    add_share_options(
        add("share", "Move a journal into PostgreSQL, for a host with several replicas", run_share,
            " --to postgresql://db/app --name doors"),
        *request_);
  }

  // Adds a command that reads captures or journals with -f.
  CLI::App* add_source_command(const std::string& name, const std::string& summary, Runner runner,
                               const std::vector<std::string>& formats = {"json"}) {
    CLI::App* app = add_command(name, summary, runner, formats);
    add_source_options(app, *request_);
    if (runner != run_import) allow_shared_journal(app, *request_);
    return app;
  }

  // Adds a command that reads sources, and that can be narrowed to some resources.
  CLI::App* add_query_command(const std::string& name, const std::string& summary, Runner runner,
                              const std::vector<std::string>& formats = {"json"}) {
    CLI::App* app = add_source_command(name, summary, runner, formats);
    app->add_option("resource", request_->target,
                    "Select one kind or one resource, such as pods or deploy/web")
        ->type_name("KIND[/NAME]");
    app->add_option("name", resource_name_,
                    "The resource's name, if written separately, as in: deploy web")
        ->type_name("NAME");
    add_namespace_options(app, *request_);
    add_kinds_option(app, *request_);
    return app;
  }

  Request* request_;
  CLI::App app_{"Replays Kubernetes captures and journals to show what each resource did, and why.",
                "recount"};
  std::string resource_name_;
  std::map<std::string, Runner> runners_;
};

}  // namespace

int run(std::vector<std::string> arguments, const Console& console, const Rules& host_rules,
        const std::vector<KindFile>& host_kinds) {
  try {
    Request request{.console = console, .host_rules = host_rules, .host_kinds = host_kinds};
    const Exit exit = Parser(request).run(std::move(arguments));
    if (console.out.flush()) return static_cast<int>(exit);
    console.err << "error: the output could not be written\n";
  } catch (const capture::ClusterError& error) {
    console.err << "error: " << escape_for_terminal(error.what()) << '\n';
    for (const std::string& line : error.lines) console.err << escape_for_terminal(line) << '\n';
  } catch (const std::bad_alloc&) {
    console.out.flush();
    console.err << "error: out of memory; an import or a replay needs less with --threads 1\n";
  } catch (const std::exception& error) {
    console.out.flush();
    console.err << "error: " << escape_for_terminal(error.what()) << '\n';
  }
  return static_cast<int>(Exit::failed);
}

}  // namespace recount::cli
