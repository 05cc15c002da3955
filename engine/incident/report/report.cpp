#include "engine/incident/report/report.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "engine/core/replay/history_reader.hpp"
#include "engine/incident/query/background.hpp"
#include "engine/incident/report/outline.hpp"

namespace recount::incident {
namespace {

// Why a resource belongs in the report, from the strongest reason to the weakest.
enum class Role : std::uint8_t { cause, path, finding, victim, failed, unhealthy, unrelated };

class ReportBuilder {
 public:
  ReportBuilder(const journal::Journal& journal, const Rules& rules, const Selection& selection,
                const ReportQuestion& question, const Explainers& explainers)
      : journal_(&journal),
        rules_(&rules),
        foreground_rules_(with_one_thread_less(rules)),
        background_rules_(Rules(rules).limit_threads(1)),
        selection_(&selection),
        question_(&question),
        explainers_(&explainers) {}

  ReportAnswer run() && {
    const TimeRange& range = question_->range;
    auto outline = in_background(
        *rules_, [&] { return outline_of(*journal_, background_rules_, *selection_, range); });
    answer_.episodes.push_back(why(question_->at.value_or(range.until)));
    outline_ = outline.get();
    auto audited = in_background(*rules_, [this] {
      return audit(*journal_, background_rules_, *selection_, question_->audit,
                   explainers_->auditors);
    });
    add_earlier_episodes();
    answer_.audit = audited.get();
    std::erase_if(answer_.audit.findings, [&](const Finding& finding) {
      return (range.since && finding.until < range.since->time) ||
             (range.until.through < journal_->head() && finding.since > range.until.time);
    });
    add_rows(choose_resources());
    add_clues();
    answer_.start = outline_.start;
    answer_.end = range.until.time;
    answer_.resources = outline_.resources.size();
    answer_.gaps = std::move(outline_.gaps);
    answer_.gaps.finish(*journal_, range.until);
    return std::move(answer_);
  }

 private:
  [[nodiscard]] WhyAnswer why(const Moment& moment) const {
    return why_at(*journal_, foreground_rules_, *selection_, moment, explainers_->diagnosers);
  }

  // Runs `why` inside the periods in which a resource was unhealthy. A failure is clearest halfway
  // through its period, before any repair. Slow work is tried at the end of its period, because it
  // is a cause only after its grace period. Each try replays the journal, so the tries are limited.
  void add_earlier_episodes() {
    constexpr std::uint64_t max_tries = 12;
    constexpr std::uint64_t record_budget = 1'000'000;
    auto& episodes = answer_.episodes;
    std::ranges::stable_sort(
        outline_.unhealthy_periods, {}, [this](const Outline::UnhealthyPeriod& period) {
          return std::tuple(!period.is_failure, outline_.resources.at(period.resource).depth,
                            period.since - period.until);
        });
    const std::uint64_t tries = std::clamp<std::uint64_t>(
        record_budget / (journal_->head() - journal_->base() + 1), 2, max_tries);
    // The episode of the earliest failure, or else the first episode that was found.
    std::size_t opening_episode = 0;
    std::set<Time> tried;
    std::set<std::pair<ResourceId, std::string>> known;
    add_causes(episodes.front(), known);
    const Moment& end = question_->range.until;
    if (question_->at && question_->at->time != end.time)
      add_causes(episodes.emplace_back(why(end)), known);
    for (const Outline::UnhealthyPeriod& period : outline_.unhealthy_periods) {
      if (tried.size() == tries) break;
      if (tried.lower_bound(period.since) != tried.lower_bound(period.until)) continue;
      const Time best = period.is_failure ? period.since + (period.until - period.since) / 2
                                          : period.until - Duration(1);
      const Time time =
          std::max<Time>(period.since, std::chrono::floor<std::chrono::milliseconds>(best));
      tried.insert(time);
      WhyAnswer episode =
          why({core::HistoryReader::last_record_at_or_before(*journal_, time), time, false});
      if (!add_causes(episode, known)) continue;
      if (opening_episode == 0 ||
          (period.is_failure && time < episodes[opening_episode].moment.time))
        opening_episode = episodes.size();
      episodes.push_back(std::move(episode));
    }
    if (!question_->at && episodes.front().causes.empty())
      std::swap(episodes.front(), episodes[opening_episode]);
  }

  // Adds the episode's causes to `known`, and returns whether any of them is new. A cause is
  // identified by its reason and by the resource at the top of its path.
  static bool add_causes(const WhyAnswer& episode,
                         std::set<std::pair<ResourceId, std::string>>& known) {
    bool has_new_cause = false;
    for (const Cause& cause : episode.causes) {
      has_new_cause |= known.emplace(cause.path.front(), cause.reason).second;
    }
    return has_new_cause;
  }

  [[nodiscard]] std::map<ResourceId, Role> roles_in_answers() const {
    std::map<ResourceId, Role> roles;
    const auto assign = [&](const std::vector<ResourceId>& ids, Role role) {
      for (const ResourceId& identity : ids) {
        Role& best = roles.try_emplace(identity, role).first->second;
        best = std::min(best, role);
      }
    };
    for (const WhyAnswer& episode : answer_.episodes) {
      for (const Cause& cause : episode.causes) {
        const bool is_main_cause = &episode == answer_.episodes.data() && !cause.may_be_victim;
        assign({cause.subject}, is_main_cause ? Role::cause : Role::victim);
        assign(cause.path, is_main_cause ? Role::path : Role::victim);
        assign(cause.alike, Role::victim);
        assign(cause.victims, Role::victim);
      }
    }
    for (const Finding& finding : answer_.audit.findings)
      assign({{finding.name, finding.uid}}, Role::finding);
    return roles;
  }

  // Chooses as many resources as fit within the limits, strongest role first. The ancestors of a
  // chosen resource are chosen too, with the same role.
  [[nodiscard]] std::map<Incarnation, Role> choose_resources() const {
    const std::map<ResourceId, Role> named = roles_in_answers();
    std::vector<std::tuple<Role, std::size_t, Incarnation>> ranking;
    for (const auto& [incarnation, summary] : outline_.resources) {
      Role role = summary.health == Health::in_progress ? Role::unhealthy : Role::unrelated;
      if (summary.has_failed) role = Role::failed;
      if (const auto found = named.find({summary.name, summary.uid}); found != named.end())
        role = found->second;
      ranking.emplace_back(role, summary.depth, incarnation);
    }
    std::ranges::sort(ranking);
    std::map<Incarnation, Role> chosen;
    std::size_t changes = 0;
    for (auto [role, depth, incarnation] : ranking) {
      if (chosen.size() >= question_->max_resources || changes >= question_->max_changes) break;
      for (; incarnation != Incarnation{} && chosen.emplace(incarnation, role).second;
           incarnation = outline_.resources.at(incarnation).parent) {
        changes += std::min(outline_.resources.at(incarnation).changes, max_changes_per_resource());
      }
    }
    return chosen;
  }

  [[nodiscard]] std::size_t max_changes_per_resource() const {
    constexpr std::size_t share = 10;
    return question_->max_changes / share;
  }

  [[nodiscard]] std::map<Incarnation, Detail> details_of(
      const std::set<Incarnation>& wanted) const {
    const Moment& moment = answer_.episodes.front().moment;
    core::HistoryReader reader(*journal_, background_rules_);
    seek_to(reader, moment);
    std::map<Incarnation, Detail> details;
    for (const Incarnation incarnation : wanted) {
      const auto resource = reader.find(incarnation);
      if (!resource) continue;
      const auto detailer =
          std::ranges::find(explainers_->detailers, resource->machine(), &Detailer::machine);
      if (detailer == explainers_->detailers.end()) continue;
      if (auto detail = detailer->detail(resource->data(), {*rules_, moment.time, *resource}))
        details.emplace(incarnation, std::move(*detail));
    }
    return details;
  }

  void add_rows(const std::map<Incarnation, Role>& chosen) {
    const auto keys = chosen | std::views::keys;
    const std::set<Incarnation> wanted(keys.begin(), keys.end());
    auto later_details = in_background(*rules_, [&] { return details_of(wanted); });
    auto histories = histories_of(*journal_, foreground_rules_, selection_->kinds(), wanted,
                                  question_->range, max_changes_per_resource());
    auto details = later_details.get();

    // Siblings are sorted by this key. The sets are in descending order because the stack below
    // reverses them.
    using RowKey = std::tuple<std::string, Role, Time, Name, Incarnation>;
    std::map<Incarnation, std::set<RowKey, std::greater<>>> children;
    std::map<Incarnation, std::size_t> left_out;
    for (const auto& [incarnation, summary] : outline_.resources) {
      if (!histories.contains(incarnation)) {
        ++left_out[summary.parent];
        continue;
      }
      const auto detail = details.find(summary.parent);
      const bool is_top = summary.parent == Incarnation{};
      const Role role = chosen.at(incarnation);
      children[summary.parent].emplace(
          detail != details.end() ? detail->second.tiers[summary.name] : "",
          is_top ? role : std::clamp(role, Role::finding, Role::victim),
          is_top ? Time() : histories.at(incarnation).steps.front().stamp.time, summary.name,
          incarnation);
    }
    std::vector<std::pair<RowKey, std::optional<std::size_t>>> stack;
    for (const RowKey& top : children[{}]) stack.emplace_back(top, std::nullopt);
    while (!stack.empty()) {
      const auto [key, parent] = stack.back();
      stack.pop_back();
      const Incarnation incarnation = std::get<Incarnation>(key);
      for (const RowKey& child : children[incarnation])
        stack.emplace_back(child, answer_.rows.size());
      answer_.rows.push_back(
          {.identity = {std::get<Name>(key), outline_.resources.at(incarnation).uid},
           .parent = parent,
           .tier = std::get<std::string>(key),
           .children_left_out = left_out[incarnation],
           .history = std::move(histories.at(incarnation))});
      if (auto detail = details.extract(incarnation))
        answer_.rows.back().detail = std::move(detail.mapped());
    }
  }

  void add_clues() {
    const TimeRange& range = question_->range;
    std::map<Name, std::vector<ReportAnswer::Row*>> rows;
    for (ReportAnswer::Row& row : answer_.rows) rows[row.identity.name].push_back(&row);
    for (const Clue& clue : find_clues_about(
             *journal_, [&](const Name& name) { return rows.contains(name); },
             range.since ? range.since->time : std::nullopt, Time::max())) {
      const std::vector<ReportAnswer::Row*>& same_name = rows.at(clue.name);
      const auto own =
          std::ranges::find(same_name, clue.uid, [](const auto* row) { return row->identity.uid; });
      (own != same_name.end() ? *own : same_name.back())->clues.push_back(clue);
    }
  }

  const journal::Journal* journal_;
  const Rules* rules_;
  // Each step runs two tasks side by side, which share the threads that `rules_` allows.
  Rules foreground_rules_;
  Rules background_rules_;
  const Selection* selection_;
  const ReportQuestion* question_;
  const Explainers* explainers_;
  Outline outline_;
  ReportAnswer answer_;
};

}  // namespace

ReportAnswer report(const journal::Journal& journal, const Rules& rules, const Selection& selection,
                    const ReportQuestion& question, const Explainers& explainers) {
  return ReportBuilder(journal, rules, selection, question, explainers).run();
}

}  // namespace recount::incident
