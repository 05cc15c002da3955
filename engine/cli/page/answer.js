// The top of the page: what is wrong, why, and which reports were false.
import { data, formatBriefly, formatDuration, formatSecond, parseTime } from "./clock.js";
import { byId, element, facts, faint, message, refill } from "./dom.js";
import { end, episodes, findings } from "./model.js";
import { focusOf, show, view } from "./view.js";
import {
  claimOf,
  counted,
  editFields,
  editTime,
  editTitle,
  evidenceOf,
  findingCard,
  joined,
  resourceLink,
  titleOf,
} from "./words.js";

const { gapWarnings } = data;
const contradictions = findings.filter((finding) => finding.verdict === "contradiction");

function headline({ causes: [cause], underWay, examined }) {
  if (cause) {
    const others = cause.alikeCount > 0 ? ` and ${cause.alikeCount.toLocaleString("en")} more` : "";
    return `${titleOf(cause)}${others}: ${cause.reason}`;
  }
  if (contradictions.length > 0)
    return `${titleOf(contradictions[0])} ${claimOf(contradictions[0])}`;
  if (examined === 0) return "There is nothing to examine";
  return `Nothing is ${underWay.length > 0 ? "stuck" : "wrong"} in ${counted(examined, "resource")}`;
}

function someOf(identities, count) {
  const links = identities.slice(0, 4).map((identity) => resourceLink(identity));
  return [...joined(links, ", "), count > links.length && ` and ${count - links.length} more`];
}

function causeCard(cause) {
  const { edit: change, path } = cause;
  const since = parseTime(cause.since);
  const age = view.episode.at - since;
  const onPath = new Set(path.map(titleOf));
  const victims = cause.victims.filter((victim) => !onPath.has(titleOf(victim)));
  const links = path.map((step) => resourceLink(step));
  return element(
    "li",
    { class: cause.mayBeVictim ? "card" : "card grave" },
    element(
      "h3",
      {},
      resourceLink(cause),
      cause.namespace && ` in ${cause.namespace}`,
      `: ${cause.reason}`,
      cause.mayBeVictim && faint(" (perhaps only a victim)"),
    ),
    [cause.gist, ...cause.remarks].map(message),
    facts([
      ["Since", cause.since && [formatSecond(since), age > 0 && `, for ${formatDuration(age)}`]],
      ["Shows as", message(cause.symptom)],
      ["Path", path.length > 1 && joined(links, " › ")],
      ["Likewise", someOf(cause.alike, cause.alikeCount)],
      ["Also hits", someOf(victims, cause.victimsCount - (cause.victims.length - victims.length))],
      [
        "Before it",
        change && [
          resourceLink(change),
          " at ",
          editTime(change),
          " ",
          editTitle(change),
          editFields(change, 4),
        ],
      ],
    ]),
    evidenceOf(
      [...cause.evidence, ...(change?.evidence ?? [])],
      cause.gist !== cause.message && cause.message,
    ),
  );
}

// `count` takes in those that the page does not hold.
function folded(title, cards, count, command, isOpen = false) {
  return (
    count > 0 &&
    element(
      "details",
      { open: isOpen ? "" : undefined },
      element("summary", {}, `${title} (${count.toLocaleString("en")})`),
      element("ol", {}, cards),
      count > cards.length && faint(`recount ${command} -o json lists them all.`),
    )
  );
}

function causesColumn(episode) {
  const cards = episode.causes.map(causeCard);
  const shown = episode.causes.filter((cause, at) => at < 3 && !cause.mayBeVictim).length;
  const limits = episode.limits.map((limit) => element("li", {}, limit));
  return element(
    "div",
    { id: "causes", class: cards.length > 0 ? "weighty" : undefined },
    element(
      "h2",
      {},
      `Root causes at ${formatSecond(episode.at)}${episode.estimated ? " (estimated)" : ""}`,
    ),
    cards.length > 0 ? element("ol", {}, cards.slice(0, shown)) : "Nothing is stuck at that time.",
    folded("Also wrong", cards.slice(shown), episode.causesCount - shown, "why"),
    folded(
      "Under way",
      episode.underWay.map(causeCard),
      episode.underWayCount,
      "why",
      cards.length === 0,
    ),
    folded(
      "Left over from earlier",
      episode.leftovers.map(causeCard),
      episode.leftoversCount,
      "why",
    ),
    folded("What the capture cannot show", limits, limits.length),
  );
}

function auditColumn() {
  const { compared, findingsCount, notCompared } = data.audit;
  const cards = findings.map(findingCard);
  const shown = Math.min(contradictions.length, 3);
  const omissions = Object.entries(notCompared)
    .map(([reason, count]) => `${counted(count, "resource")} not compared: ${reason}`)
    .map((text) => element("li", {}, text));
  const verdict = contradictions.length > 0 ? "" : ", and found no contradiction";
  return element(
    "div",
    { id: "findings", class: shown > 0 ? "weighty" : undefined },
    element("h2", {}, "Audit of the reported status"),
    element("ol", {}, cards.slice(0, shown)),
    compared > 0
      ? `Compared ${counted(compared, "field")}${verdict}.`
      : "There is no report that could be compared.",
    folded(
      shown > 0 ? "More findings" : "Unconfirmed, and notes",
      cards.slice(shown),
      findingsCount - shown,
      "audit",
    ),
    omissions.length > 0 && element("ul", { class: "faint" }, omissions),
  );
}

function episodeButton(episode) {
  const [cause] = episode.causes;
  const outcome = cause ? `${cause.reason} in ${cause.path[0].name}` : "nothing is stuck";
  return element(
    "button",
    {
      type: "button",
      "aria-pressed": episode === view.episode,
      "data-key": `episode ${episode.at}`,
      onclick: () => show({ episode, ...focusOf(episode), at: episode.at }),
    },
    `${episode.at === end ? "At the end" : formatBriefly(episode.at).replace(/\.\d+/, "")}: ${outcome}`,
  );
}

function scope() {
  return [
    data.sources.map((path) => path.split("/").filter(Boolean).slice(-2).join("/")).join(", "),
    data.target,
    data.namespace && `namespace ${data.namespace}`,
    data.profiles.length > 0 && `rules ${data.profiles.join(", ")}`,
    end > 0 ? `${formatSecond(0)} to ${formatSecond(end)}` : `as of ${formatSecond(0)}`,
  ];
}

export function drawAnswer(changes) {
  if (!changes.episode) return;
  const inOrder = [...episodes].sort((one, other) => one.at - other.at);
  const notice = (text) => element("li", { class: "notice" }, `Note: ${text}.`);
  const notices = data.warnings.filter((text) => !gapWarnings.includes(text)).map(notice);
  document.title = `${headline(view.episode)} · recount`;
  refill(byId("answer"), [
    element("h1", {}, headline(view.episode)),
    faint(scope().filter(Boolean).join(" · ")),
    element("ul", {}, notices.slice(0, 2)),
    folded("More notes", notices.slice(2), notices.length - 2),
    folded("Gaps in the capture", gapWarnings.map(notice), gapWarnings.length),
    episodes.length > 1 && element("div", { class: "episodes" }, inOrder.map(episodeButton)),
    element("div", { class: "columns" }, causesColumn(view.episode), auditColumn()),
  ]);
}
