#include "engine/cli/shared_options.hpp"

#include <fmt/format.h>

#include <recount/error.hpp>

#include "engine/cli/size_option.hpp"
#include "engine/incident/text/duration.hpp"

namespace recount::cli {
namespace {

constexpr int first_year = 1971;
constexpr int last_year = 2199;
constexpr int most_threads = 256;

}  // namespace

void add_source_options(CLI::App* app, Request& request) {
  app->add_option("-f,--filename", request.sources,
                  "A capture file, folder, archive or journal to read, or - for\n"
                  "standard input (can be repeated)")
      ->required()
      ->allow_extra_args(false)
      ->type_name("SOURCE");
  add_replay_options(app, request);
  add_time_option(app, "--captured-at", request.captured_at,
                  "When the last kubectl dump was taken, as a full timestamp\n"
                  "(default: the newest timestamp in the dump)");
  app->add_option("--cluster", request.cluster,
                  "The cluster to read, if the sources hold several; without this\n"
                  "flag, the error lists them")
      ->type_name("NAME");
  app->add_option("--year", request.year,
                  "The year in which the cluster-version operator's log starts, if\n"
                  "the sources do not show it")
      ->check(CLI::Range(first_year, last_year).description(""))
      ->type_name("YEAR");
  app->add_option("--payload", request.payloads,
                  "A folder with an OpenShift release's manifests (can be repeated)")
      ->allow_extra_args(false)
      ->type_name("DIR");
  app->add_option("--level", request.levels,
                  "An OpenShift operator's run level, such as etcd=20, for when you\n"
                  "do not have the manifests (can be repeated)")
      ->allow_extra_args(false)
      ->type_name("NAME=LEVEL");
  add_keep_values_flag(app, request);
}

void add_cluster_options(CLI::App* app, Request& request) {
  app->add_option("--context", request.context,
                  "The kubeconfig context to use (default: the current context)")
      ->type_name("NAME");
  app->add_option("--kubeconfig", request.kubeconfig, "The kubeconfig file to pass to kubectl")
      ->type_name("FILE");
  add_time_option(app, "--request-timeout", request.request_timeout,
                  "How long to wait for the cluster to answer a request\n"
                  "(default: 30s, or 90s while recording)")
      ->type_name("DURATION");
}

void allow_live_cluster(CLI::App* app, Request& request) {
  CLI::Option* source = app->get_option("--filename");
  source->required(false)->description(source->get_description() +
                                       ". Without -f, the live\ncluster is read through kubectl");
  add_cluster_options(app, request);
  app->callback([app, source] {
    const auto refuse = [app](std::initializer_list<const char*> flags, std::string_view reason) {
      for (const char* flag : flags) {
        if (app->count(flag) > 0) throw UsageError(fmt::format("{} {}", flag, reason));
      }
    };
    if (source->count() > 0) {
      refuse({"--context", "--kubeconfig", "--request-timeout"},
             "is for reading a live cluster, and cannot be combined with -f");
      return;
    }
    refuse({"--cluster"}, "needs -f; to choose a live cluster, use --context");
    refuse({"--captured-at", "--year", "--payload", "--level"},
           "needs -f; `recount record --once` saves a live cluster as a source");
  });
}

void allow_shared_journal(CLI::App* app, Request& request) {
  app->add_option("--name", request.name,
                  "The shared journal to read, if -f is a database such as\n"
                  "postgresql://host/database")
      ->type_name("NAME");
}

void add_share_options(CLI::App* app, Request& request) {
  app->add_option("--to", request.to,
                  "The database, such as postgresql://host/database. The password can\n"
                  "come from PGPASSWORD or ~/.pgpass")
      ->required()
      ->type_name("URL");
  app->add_option("--name", request.name, "The journal's name in that database")
      ->required()
      ->type_name("NAME");
  app->add_flag("--trust-server", request.trust_server,
                "Accept a server with no synchronous standby, because its storage\n"
                "replicates each write");
  app->footer(
      "Stop the host first. The folder becomes a replica's cache, which an Engine no longer "
      "opens.\n"
      "If the command is interrupted, repeat it.\n\n" +
      app->get_footer());
}

void add_forget_options(CLI::App* app, Request& request) {
  app->add_option("resource", request.targets, "The removed resources to forget, such as db/orders")
      ->type_name("KIND/NAME");
  app->add_option("-n,--namespace", request.space, "The namespace of those resources")
      ->type_name("NAME");
  app->add_flag("--all", request.shows_all, "Forget every resource of that namespace");
  allow_shared_journal(app, request);
  app->add_flag("--trust-server", request.trust_server,
                "Accept a database server with no synchronous standby");
  app->footer(
      "This cannot be undone. Stop the host first, or let it call Engine::forget instead.\n"
      "If the command is interrupted, repeat it. The exit status is 1 if the journal does not hold "
      "a name.\n\n" +
      app->get_footer());
}

void add_keep_values_flag(CLI::App* app, Request& request) {
  app->add_flag("--keep-values", request.keep_values,
                "Hide only the data of Secrets. The result may then hold\n"
                "credentials, so do not share it");
}

void add_replay_options(CLI::App* app, Request& request) {
  app->add_option("--rules", request.profiles,
                  "Use this profile, a variant of a kind's rules (can be repeated).\n"
                  "`recount describe KIND` lists the profiles")
      ->allow_extra_args(false)
      ->type_name("NAME");
  app->add_option("--threads", request.threads,
                  "Use at most this many threads, from 1 to 256 (default: one for\n"
                  "each core)")
      ->check(CLI::Range(1, most_threads).description(""))
      ->type_name("N");
}

void add_kinds_option(CLI::App* app, Request& request) {
  app->add_option("--kinds", request.kind_files,
                  "A YAML file, or a folder of them, that describes the health and\n"
                  "relations of your own kinds (can be repeated)")
      ->allow_extra_args(false)
      ->type_name("FILE");
}

void add_namespace_options(CLI::App* app, Request& request) {
  // As in kubectl, an empty name is the same as no -n.
  const auto set_space = [&request](const std::string& name) {
    request.space = name.empty() ? std::nullopt : std::optional(name);
  };
  app->add_option_function<std::string>("-n,--namespace", set_space, "Select only this namespace")
      ->type_name("NAME");
  app->add_flag("-A,--all-namespaces")
      ->description("Select all namespaces (the default)")
      ->excludes("--namespace");
}

void add_audit_options(CLI::App* app, Request& request) {
  add_time_option(app, "--settle", request.settle,
                  "How long a reported status may lag behind the facts, such as 10s\n"
                  "(default: depends on the kind)")
      ->type_name("DURATION");
  app->add_flag("--complete", request.is_complete,
                "Assume that no object is missing from the capture, for the kinds\n"
                "and namespaces that appear in it");
}

void add_keep_size_option(CLI::App* app, Request& request) {
  const auto store = [&request](const std::string& text) {
    request.keep_size = size_in_bytes(text);
  };
  app->add_option_function<std::string>(
         "--keep-size", store,
         "Delete the oldest history to keep the journal near this size,\n"
         "such as 500MB or 2Gi")
      ->type_name("SIZE");
}

void add_recorded_flag(CLI::App* app, Request& request) {
  app->add_flag("--recorded", request.recorded,
                "Show the results that the journal recorded, instead of replaying\n"
                "its events under this build's rules")
      ->excludes("--rules");
}

CLI::Option* add_time_option(CLI::App* app, const std::string& flag,
                             std::optional<std::string>& text, const std::string& help) {
  const auto store = [flag, &text](const std::string& given) {
    // A duration counts back from the end, or is a length of time. With a negative duration,
    // `prune --before` and `record --keep-for` would delete all the history.
    if (incident::parse_duration(given).value_or(Duration::zero()) < Duration::zero())
      throw UsageError(
          fmt::format("{}: \"{}\" is negative; leave out the minus sign", flag, given));
    // In other tools a limit of 0 often means "no limit", and here it would delete the history.
    if ((flag == "--before" || flag == "--keep-for") && incident::parse_duration(given) &&
        given.ends_with('0')) {
      throw UsageError(fmt::format("{} {} would delete all the history; if you mean that, write 0s",
                                   flag, given));
    }
    text = given;
  };
  return app->add_option_function<std::string>(flag, store, help)->type_name("TIME");
}

}  // namespace recount::cli
