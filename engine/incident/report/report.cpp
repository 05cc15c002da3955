#include "engine/incident/report/report.hpp"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "engine/core/replay/history_reader.hpp"

namespace recount::incident {
namespace {

// Why a resource belongs in the report, the best reason first.
enum class Part : std::uint8_t { cause, path, finding, victim, failed, unwell, bystander };

class Reporting {
 public:
  Reporting(const journal::Journal& journal, const Rules& rules, const Selection& selection,
            const ReportQuestion& question, const Explainers& explainers)
      : journal_(&journal),
        rules_(&rules),
        selection_(&selection),
        question_(&question),
        explainers_(&explainers) {}

  ReportAnswer run() && {
    const TimeRange& range = question_->range;
    answer_.episodes.push_back(why(question_->at.value_or(range.until)));
    outline_ = outline_of(*journal_, *rules_, *selection_, range);
    add_earlier_episodes();
    answer_.audit = audit(*journal_, *rules_, *selection_, question_->audit, explainers_->auditors);
    std::erase_if(answer_.audit.findings, [&](const Finding& finding) {
      return (range.since && finding.until < range.since->time) ||
             (range.until.through < journal_->head() && finding.since > range.until.time);
    });
    add_rows(choose());
    add_clues();
    answer_.start = outline_.start;
    answer_.end = range.until.time;
    answer_.resources = outline_.lives.size();
    answer_.gaps = std::move(outline_.gaps);
    return std::move(answer_);
  }

 private:
  [[nodiscard]] WhyAnswer why(const Moment& moment) const {
    return why_at(*journal_, *rules_, *selection_, moment, explainers_->diagnosers);
  }

  // A failure is at its plainest halfway, before any mending; slow work only counts once it is
  // late. Each try is a replay, so they are rationed.
  void add_earlier_episodes() {
    constexpr std::uint64_t most_tries = 12;
    constexpr std::uint64_t records_to_spend = 1'000'000;
    auto& episodes = answer_.episodes;
    std::ranges::stable_sort(outline_.spells, {}, [this](const Outline::Spell& spell) {
      return std::tuple(!spell.is_failure, outline_.lives.at(spell.resource).depth,
                        spell.since - spell.until);
    });
    const std::uint64_t tries = std::clamp<std::uint64_t>(
        records_to_spend / (journal_->head() - journal_->base() + 1), 2, most_tries);
    std::size_t foremost = 0;  // the first failure, or else the longest trouble
    std::set<Time> tried;
    std::set<std::pair<ResourceId, std::string>> known;
    add_causes(episodes.front(), known);
    const Moment& end = question_->range.until;
    if (question_->at && question_->at->time != end.time)
      add_causes(episodes.emplace_back(why(end)), known);
    for (const Outline::Spell& spell : outline_.spells) {
      if (tried.size() == tries) break;
      if (tried.lower_bound(spell.since) != tried.lower_bound(spell.until)) continue;
      const Time best = spell.is_failure ? spell.since + (spell.until - spell.since) / 2
                                         : spell.until - Duration(1);
      const Time time =
          std::max<Time>(spell.since, std::chrono::floor<std::chrono::milliseconds>(best));
      tried.insert(time);
      WhyAnswer episode =
          why({core::HistoryReader::last_record_at_or_before(*journal_, time), time, false});
      if (!add_causes(episode, known)) continue;
      if (foremost == 0 || (spell.is_failure && time < episodes[foremost].moment.time))
        foremost = episodes.size();
      episodes.push_back(std::move(episode));
    }
    if (!question_->at && episodes.front().causes.empty())
      std::swap(episodes.front(), episodes[foremost]);
  }

  // Returns whether any is new to the resource that it shows in.
  static bool add_causes(const WhyAnswer& episode,
                         std::set<std::pair<ResourceId, std::string>>& known) {
    bool has_news = false;
    for (const Cause& cause : episode.causes) {
      has_news |= known.emplace(cause.path.front(), cause.reason).second;
    }
    return has_news;
  }

  [[nodiscard]] std::map<ResourceId, Part> named_parts() const {
    std::map<ResourceId, Part> parts;
    const auto cast = [&](const std::vector<ResourceId>& identities, Part part) {
      for (const ResourceId& identity : identities) {
        Part& best = parts.try_emplace(identity, part).first->second;
        best = std::min(best, part);
      }
    };
    for (const WhyAnswer& episode : answer_.episodes) {
      for (const Cause& cause : episode.causes) {
        const bool is_foremost = &episode == answer_.episodes.data() && !cause.may_be_victim;
        cast({cause.subject}, is_foremost ? Part::cause : Part::victim);
        cast(cause.path, is_foremost ? Part::path : Part::victim);
        cast(cause.alike, Part::victim);
        cast(cause.victims, Part::victim);
      }
    }
    for (const Finding& finding : answer_.audit.findings)
      cast({{finding.name, finding.uid}}, Part::finding);
    return parts;
  }

  // As many as fit, each with its ancestors, which share its part.
  [[nodiscard]] std::map<Incarnation, Part> choose() const {
    const std::map<ResourceId, Part> named = named_parts();
    std::vector<std::tuple<Part, std::size_t, Incarnation>> ranking;
    for (const auto& [incarnation, life] : outline_.lives) {
      Part part = life.health == Health::in_progress ? Part::unwell : Part::bystander;
      if (life.has_failed) part = Part::failed;
      if (const auto found = named.find({life.name, life.uid}); found != named.end())
        part = found->second;
      ranking.emplace_back(part, life.depth, incarnation);
    }
    std::ranges::sort(ranking);
    std::map<Incarnation, Part> chosen;
    std::size_t changes = 0;
    for (auto [part, depth, one] : ranking) {
      if (chosen.size() >= question_->most_resources || changes >= question_->most_changes) break;
      for (; one != Incarnation{} && chosen.emplace(one, part).second;
           one = outline_.lives.at(one).parent) {
        changes += std::min(outline_.lives.at(one).changes, most_changes_of_one());
      }
    }
    return chosen;
  }

  [[nodiscard]] std::size_t most_changes_of_one() const {
    constexpr std::size_t share = 10;
    return question_->most_changes / share;
  }

  [[nodiscard]] std::map<Incarnation, Detail> details_of(
      const std::set<Incarnation>& wanted) const {
    const Moment& moment = answer_.episodes.front().moment;
    core::HistoryReader reader(*journal_, *rules_);
    go_to(reader, moment);
    std::map<Incarnation, Detail> details;
    for (const Incarnation incarnation : wanted) {
      const auto resource = reader.find(incarnation);
      if (!resource) continue;
      const auto detailer =
          std::ranges::find(explainers_->detailers, resource->machine(), &Detailer::machine);
      if (detailer == explainers_->detailers.end()) continue;
      if (auto detail = detailer->detail(resource->data(), {*rules_, moment.time}))
        details.emplace(incarnation, std::move(*detail));
    }
    return details;
  }

  void add_rows(const std::map<Incarnation, Part>& chosen) {
    const auto keys = chosen | std::views::keys;
    const std::set<Incarnation> wanted(keys.begin(), keys.end());
    auto chronicles =
        chronicles_of(*journal_, *rules_, wanted, question_->range, most_changes_of_one());
    auto details = details_of(wanted);

    using Place = std::tuple<std::string, Part, Time, Name, Incarnation>;
    std::map<Incarnation, std::set<Place, std::greater<>>> children;
    std::map<Incarnation, std::size_t> left_out;
    for (const auto& [incarnation, life] : outline_.lives) {
      if (!chronicles.contains(incarnation)) {
        ++left_out[life.parent];
        continue;
      }
      const auto detail = details.find(life.parent);
      const bool is_top = life.parent == Incarnation{};
      const Part part = chosen.at(incarnation);
      children[life.parent].emplace(
          detail != details.end() ? detail->second.tiers[life.name] : "",
          is_top ? part : std::clamp(part, Part::finding, Part::victim),
          is_top ? Time() : chronicles.at(incarnation).steps.front().stamp.time, life.name,
          incarnation);
    }
    std::vector<std::pair<Place, std::optional<std::size_t>>> stack;
    for (const Place& top : children[{}]) stack.emplace_back(top, std::nullopt);
    while (!stack.empty()) {
      const auto [place, parent] = stack.back();
      stack.pop_back();
      const Incarnation incarnation = std::get<Incarnation>(place);
      for (const Place& child : children[incarnation])
        stack.emplace_back(child, answer_.rows.size());
      answer_.rows.push_back(
          {.identity = {std::get<Name>(place), outline_.lives.at(incarnation).uid},
           .parent = parent,
           .tier = std::get<std::string>(place),
           .children_left_out = left_out[incarnation],
           .history = std::move(chronicles.at(incarnation))});
      if (auto detail = details.extract(incarnation))
        answer_.rows.back().detail = std::move(detail.mapped());
    }
  }

  void add_clues() {
    const TimeRange& range = question_->range;
    std::map<Name, std::vector<ReportAnswer::Row*>> rows;
    for (ReportAnswer::Row& row : answer_.rows) rows[row.identity.name].push_back(&row);
    for (const Clue& clue :
         find_clues(*journal_, Selection("", std::nullopt, {}),
                    range.since ? range.since->time : std::nullopt, Time::max())) {
      const auto namesakes = rows.find(clue.name);
      if (namesakes == rows.end()) continue;
      const auto own = std::ranges::find(namesakes->second, clue.uid,
                                         [](const auto* row) { return row->identity.uid; });
      (own != namesakes->second.end() ? *own : namesakes->second.back())->clues.push_back(clue);
    }
  }

  const journal::Journal* journal_;
  const Rules* rules_;
  const Selection* selection_;
  const ReportQuestion* question_;
  const Explainers* explainers_;
  Outline outline_;
  ReportAnswer answer_;
};

}  // namespace

ReportAnswer report(const journal::Journal& journal, const Rules& rules, const Selection& selection,
                    const ReportQuestion& question, const Explainers& explainers) {
  return Reporting(journal, rules, selection, question, explainers).run();
}

}  // namespace recount::incident
