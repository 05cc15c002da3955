// The public names that the rest of the host has no use for. It only has to compile.
#include <concepts>
#include <type_traits>

#include <recount/explorer.hpp>
#include <recount/kinds/claim.hpp>
#include <recount/kinds/cluster_version.hpp>
#include <recount/kinds/control_plane.hpp>
#include <recount/kinds/provisioning_request.hpp>
#include <recount/kinds/rollout.hpp>
#include <recount/runtime.hpp>
#include <recount/upkeep.hpp>

namespace recount {
namespace {

// A host may have stored them, as their numbers.
constexpr bool count_from_0(auto... values) {
  int next = 0;
  return ((static_cast<int>(values) == next++) && ...);
}

template <class Type, class... Struct, class... Field>
constexpr bool are(Field Struct::*... /*fields*/) {
  return (std::is_same_v<Field, Type> && ...);
}

using Text = std::string;
using MaybeTime = std::optional<Time>;
using Conditions = std::vector<Condition>;

static_assert(count_from_0(RecordType::create, RecordType::event, RecordType::link,
                           RecordType::remove, RecordType::tick, RecordType::reported,
                           RecordType::coverage, RecordType::ruleset, RecordType::key));
static_assert(count_from_0(Stamping::on_status, Stamping::on_any_change, Stamping::as_supplied));
static_assert(count_from_0(Waited::met, Waited::timed_out, Waited::gone, Waited::stopped));
static_assert(count_from_0(Timing::measured, Timing::estimated, Timing::unknown));
static_assert(count_from_0(Truth::unknown, Truth::yes, Truth::no));
static_assert(count_from_0(Health::unknown, Health::current, Health::in_progress, Health::failed,
                           Health::terminating));
static_assert(count_from_0(Origin::driven, Origin::born, Origin::found));
static_assert(count_from_0(Outcome::Code::applied, Outcome::Code::unchanged, Outcome::Code::refused,
                           Outcome::Code::conflict, Outcome::Code::gone));
static_assert(NamedEnum<Truth> && are<Sequence>(&JournalInfo::Ruleset::since));
static_assert(std::is_constructible_v<Runtime, Engine&, Runtime::Options> &&
              are<std::size_t>(&Runtime::Tuning::workers) &&
              are<std::size_t>(&Explorer::Options::walks));

namespace of_workload {
using namespace workload;
using Operator = Selector::Operator;

static_assert(count_from_0(Operator::in, Operator::not_in, Operator::exists,
                           Operator::does_not_exist));
static_assert(count_from_0(Pod::Phase::none, Pod::Phase::pending, Pod::Phase::running,
                           Pod::Phase::succeeded, Pod::Phase::failed, Pod::Phase::unknown));
using Set = ReplicaSet::Summary;
static_assert(are<Replicas>(&Set::size, &Set::replicas, &Set::ready, &Set::terminating,
                            &Set::found_pods, &Deployment::Share::value,
                            &RolloutStep::Resize::replicas));
static_assert(are<Text>(&Selector::Requirement::key, &Pod::Obstacle::reason, &Failure::reason,
                        &Failure::message, &RolloutStep::Resize::set, &OrdinalStep::Creation::pod));
static_assert(are<bool>(&Pod::Summary::deleting, &Failure::inherited,
                        &Deployment::Observed::deleting, &Deployment::Data::deleting,
                        &ReplicaSet::Observed::deleting, &ReplicaSet::Data::deleting,
                        &StatefulSet::Observed::deleting, &StatefulSet::Data::deleting));
static_assert(are<MaybeTime>(&Pod::Summary::ready_since, &Set::created, &Failure::since,
                             &ReplicaSet::Observed::created));
static_assert(are<std::optional<Generation>>(&Deployment::Observed::generation,
                                             &ReplicaSet::Observed::generation,
                                             &StatefulSet::Observed::generation));
static_assert(are<Labels>(&Pod::Summary::labels, &Set::labels) &&
              are<Pod::Phase>(&Pod::Summary::phase) && are<TemplateId>(&Set::pod_template) &&
              are<std::optional<Failure>>(&Set::failure) &&
              are<Deployment::Spec>(&Deployment::Data::spec) &&
              are<StatefulSet::Spec>(&StatefulSet::Data::spec));
}  // namespace of_workload

namespace of_generic {
using Object = generic::Object;
using Seen = Object::Observed;

static_assert(are<Text>(&Object::ReportedCondition::reason, &Object::ReportedCondition::message,
                        &Object::ReportedCondition::severity, &Seen::bad_generation,
                        &Seen::bad_condition, &Seen::role, &Object::Summary::role));
static_assert(are<std::int64_t>(&Object::Daemons::wanted, &Object::Daemons::updated,
                                &Object::Daemons::available));
static_assert(are<std::optional<Generation>>(&Seen::generation, &Seen::observed_generation) &&
              are<bool>(&Seen::deleting, &Seen::paused) &&
              are<std::optional<Object::Daemons>>(&Seen::daemons) &&
              are<std::optional<Truth>>(&Object::Summary::ready));
}  // namespace of_generic

namespace of_crossplane {
using namespace crossplane;
using Course = Managed::Course;

static_assert(count_from_0(Stage::add_finalizer, Stage::remove_finalizer, Stage::publish,
                           Stage::unpublish, Stage::initialize, Stage::resolve_references,
                           Stage::connect, Stage::observe, Stage::mark_creation, Stage::create,
                           Stage::late_initialize, Stage::update, Stage::remove,
                           Stage::select_composition, Stage::fetch_revision,
                           Stage::validate_pipeline, Stage::configure, Stage::compose,
                           Stage::start_watches, Stage::read_composite, Stage::apply_composite,
                           Stage::delete_composite, Stage::propagate_secret));
static_assert(count_from_0(Course::observe, Course::pause, Course::reject_policies, Course::halt,
                           Course::miss, Course::wait, Course::create, Course::keep, Course::update,
                           Course::remove, Course::release));
static_assert(count_from_0(Managed::DeletionPolicy::remove, Managed::DeletionPolicy::orphan));
static_assert(are<Text>(&Managed::Verdict::reason, &Managed::Verdict::message, &Standing::role,
                        &Composite::Desired::role));
static_assert(are<bool>(&Managed::Verdict::ready, &Standing::seems_ready,
                        &Composite::Custom::for_claim, &Common::deleting));
static_assert(are<Managed::Policies>(&Managed::Specified::policies) &&
              are<Truth>(&Standing::ready) && are<std::vector<Condition>>(&Standing::for_claim) &&
              are<std::vector<Text>>(&Managed::Data::finalizers) &&
              are<Common>(&Managed::Data::common, &Composite::Data::common) &&
              are<Managed::Specified>(&Managed::Data::spec) &&
              are<Claim::Specified>(&Claim::Data::spec));
static_assert(std::is_same_v<Managed::Summary, Standing>);
static_assert(std::is_same_v<Composite::Summary, Standing>);
}  // namespace of_crossplane

namespace of_release {
using namespace release;
using Summary = ClusterOperator::Summary;

static_assert(count_from_0(Mode::initializing, Mode::updating, Mode::reconciling));
static_assert(count_from_0(Fate::blocked, Fate::done, Fate::failed, Fate::skipped));
static_assert(count_from_0(WriteError::other, WriteError::forbidden, WriteError::not_found,
                           WriteError::conflict, WriteError::invalid, WriteError::unknown_kind,
                           WriteError::server_down, WriteError::server_error,
                           WriteError::unauthorized, WriteError::overloaded));
static_assert(are<Text>(&Target::image, &Update::image, &Update::accepted_risks, &Task::kind,
                        &Task::space, &Task::name, &Fault::detail, &Place::level,
                        &ClusterVersion::PassStarted::version));
static_assert(are<MaybeTime>(&Update::started, &Update::ended, &Fault::since));
static_assert(are<bool>(&ClusterOperator::Observed::is_owned, &Summary::is_owned,
                        &PayloadPass::is_blind));
static_assert(are<Conditions>(&ClusterOperator::Observed::conditions, &Summary::conditions) &&
              are<Versions>(&ClusterOperator::Observed::versions, &Summary::versions) &&
              are<History>(&ClusterVersion::Data::history) &&
              are<Settings>(&ClusterVersion::SettingsChanged::settings) &&
              are<Mode>(&ClusterVersion::PassStarted::mode) && are<std::size_t>(&Task::total) &&
              are<Round>(&Write::round) && are<std::vector<Fate>>(&PayloadPass::fates) &&
              are<std::vector<Fault>>(&PayloadPass::ahead));
static_assert(requires(const Payload payload, const Summary summary) {
  { payload.plan(Mode::updating, true) } -> std::convertible_to<Plan>;
  { summary.condition("") } -> std::same_as<const Condition*>;
  summary.version("");
} && std::is_same_v<Plan, std::vector<Stage>>);
}  // namespace of_release

namespace of_control_plane {
using namespace control_plane;
using Seen = ClusterMachine::Observed;
using Phase = ClusterMachine::Phase;

static_assert(count_from_0(Phase::pending, Phase::provisioning, Phase::provisioned, Phase::running,
                           Phase::failed));
static_assert(count_from_0(Step::Action::none, Step::Action::wait, Step::Action::create,
                           Step::Action::remove));
static_assert(are<bool>(&Seen::is_marked_for_deletion, &Seen::deleting,
                        &ControlPlane::Data::deleting));
static_assert(are<Recipe>(&Seen::recipe) && are<Text>(&Seen::cluster) &&
              are<MaybeTime>(&Seen::created, &Seen::certificates_expire) &&
              are<std::optional<Conditions>>(&Seen::conditions, &Seen::v1beta2_conditions) &&
              are<std::optional<Text>>(&Seen::failure));
static_assert(requires(const ClusterMachine::Summary machine) {
  { machine.condition("") } -> std::same_as<const Condition*>;
});
}  // namespace of_control_plane

namespace of_provisioning {
using namespace provisioning;
using Compliance = Policy::Compliance;
using Remediation = Policy::Remediation;

static_assert(count_from_0(Stage::validation, Stage::rendering, Stage::resources,
                           Stage::hardware_rendering, Stage::hardware, Stage::node_config,
                           Stage::hardware_config, Stage::processing, Stage::installation,
                           Stage::configuration, Stage::upgrade));
static_assert(count_from_0(Phase::none, Phase::pending, Phase::progressing, Phase::fulfilled,
                           Phase::failed, Phase::deleting));
static_assert(count_from_0(Order::apply_hardware, Order::apply_instance, Order::delete_hardware,
                           Order::delete_instance, Order::delete_namespace, Order::release));
static_assert(count_from_0(Compliance::unknown, Compliance::pending, Compliance::compliant,
                           Compliance::non_compliant));
static_assert(count_from_0(Remediation::unset, Remediation::inform, Remediation::enforce));
static_assert(are<std::map<Stage, Condition>>(&Standing::conditions) &&
              are<Text>(&Standing::details) &&
              are<MaybeTime>(&Standing::installing_since, &Standing::non_compliant_since) &&
              are<std::optional<bool>>(&Standing::is_ztp_done) &&
              are<std::optional<std::int64_t>>(&Standing::fulfilled_nodes) &&
              are<Request::Spec>(&Request::Data::spec) && !ClusterInstance::processing.empty());
static_assert(requires(const Standing standing, const ClusterInstance::Summary instance,
                       const ManagedCluster::Summary cluster) {
  { standing.find(Stage::hardware) } -> std::same_as<const Condition*>;
  { standing.input_error() } -> std::same_as<const Condition*>;
  { standing.awaited() } -> std::same_as<const Condition*>;
  { standing.reason(Stage::hardware) } -> std::same_as<std::string_view>;
  { instance.unprocessed() } -> std::same_as<const Condition*>;
  { cluster.is_ready() } -> std::same_as<bool>;
});
}  // namespace of_provisioning

}  // namespace
}  // namespace recount
