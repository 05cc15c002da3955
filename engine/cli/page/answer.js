// Draws the top of the page: the root causes, and the reported statuses that the facts contradict.

import { data } from "./data.js";
import { byId, definitionList, element, fillKeepingFocus, message, muted } from "./dom.js";
import { end, episodes, findings } from "./model.js";
import { formatDuration, formatSecond, formatShortTime, parseTime } from "./time.js";
import { initialViewOf, updateView, view } from "./view.js";
import {
  describeFinding,
  editFields,
  editTime,
  editTitle,
  evidenceOf,
  findingCard,
  formatCount,
  joined,
  resourceLink,
  titleOf,
} from "./widgets.js";

const { gapWarnings } = data;
const contradictions = findings.filter((finding) => finding.verdict === "contradiction");

function unreadClause(kinds) {
  const more = kinds.length > 4 ? ` and ${kinds.length - 4} more` : "";
  return kinds.length > 0 ? `; ${kinds.slice(0, 4).join(", ")}${more} could not be read` : "";
}

function headline({ causes: [cause], underWay, examined, unknown, unread }) {
  if (cause) {
    const others = cause.alikeCount > 0 ? ` and ${cause.alikeCount.toLocaleString("en")} more` : "";
    return `${titleOf(cause)}${others}: ${cause.reason}`;
  }
  if (contradictions.length > 0)
    return `${titleOf(contradictions[0])} ${describeFinding(contradictions[0])}`;
  return verdictWithoutCause(underWay, examined, unknown) + unreadClause(unread);
}

function verdictWithoutCause(underWay, examined, unknown) {
  if (examined === 0) return "There is nothing to examine";
  if (unknown > 0)
    return `No cause is found, but the health of ${unknown.toLocaleString("en")} of ${formatCount(examined, "resource")} is unknown`;
  return `Nothing is ${underWay.length > 0 ? "stuck" : "wrong"} in ${formatCount(examined, "resource")}`;
}

function resourceLinks(identities, count) {
  const links = identities.slice(0, 4).map((identity) => resourceLink(identity));
  return [...joined(links, ", "), count > links.length && ` and ${count - links.length} more`];
}

const changeOf = (change) =>
  change && [
    resourceLink(change),
    " at ",
    editTime(change),
    " ",
    editTitle(change),
    editFields(change, 4),
  ];

function causeCard(cause) {
  const { edit: change, path } = cause;
  const since = parseTime(cause.since);
  const age = view.episode.at - since;
  const onPath = new Set(path.map(titleOf));
  const victims = cause.victims.filter((victim) => !onPath.has(titleOf(victim)));
  const links = path.map((step) => resourceLink(step));
  return element(
    "li",
    { class: cause.mayBeVictim ? "card" : "card severe" },
    element(
      "h3",
      {},
      resourceLink(cause),
      cause.namespace && ` in ${cause.namespace}`,
      `: ${cause.reason}`,
      cause.mayBeVictim && muted(" (perhaps only a victim)"),
    ),
    [cause.shortMessage, ...cause.remarks].map(message),
    definitionList([
      ["Since", cause.since && [formatSecond(since), age > 0 && `, for ${formatDuration(age)}`]],
      ["Shows as", message(cause.symptom)],
      ["Path", path.length > 1 && joined(links, " › ")],
      ["Likewise", resourceLinks(cause.alike, cause.alikeCount)],
      [
        "Also hits",
        resourceLinks(victims, cause.victimsCount - (cause.victims.length - victims.length)),
      ],
      ["Impact", cause.impactDetail],
      ["Changed", changeOf(change)],
      ["Exposed by", changeOf(cause.exposedBy)],
      ["Next", element("code", {}, cause.next)],
    ]),
    evidenceOf(
      [...cause.evidence, ...(change?.evidence ?? [])],
      cause.shortMessage !== cause.message && cause.message,
    ),
  );
}

// `count` is the total, which includes the entries that were left out of the page's data.
function collapsibleList(title, cards, count, command, isOpen = false) {
  return (
    count > 0 &&
    element(
      "details",
      { open: isOpen ? "" : undefined },
      element("summary", {}, `${title} (${count.toLocaleString("en")})`),
      element("ol", {}, cards),
      count > cards.length && muted(`recount ${command} -o json lists them all.`),
    )
  );
}

function causesColumn(episode) {
  const cards = episode.causes.map(causeCard);
  const shown = episode.causes.filter((cause, at) => at < 3 && !cause.mayBeVictim).length;
  const notes = episode.notes.map((note) => element("li", {}, note));
  const limits = episode.limits.map((limit) => element("li", {}, limit));
  return element(
    "div",
    { id: "causes", class: cards.length > 0 ? "prominent" : undefined },
    element(
      "h2",
      {},
      `Root causes at ${formatSecond(episode.at)}${episode.estimated ? " (estimated)" : ""}`,
    ),
    cards.length > 0
      ? element("ol", {}, cards.slice(0, shown))
      : `Nothing is stuck at that time${unreadClause(episode.unread)}.`,
    collapsibleList("Also wrong", cards.slice(shown), episode.causesCount - shown, "why"),
    collapsibleList(
      "Under way",
      episode.underWay.map(causeCard),
      episode.underWayCount,
      "why",
      cards.length === 0,
    ),
    collapsibleList(
      "Left over from earlier",
      episode.leftovers.map(causeCard),
      episode.leftoversCount,
      "why",
    ),
    collapsibleList("Worth knowing", notes, notes.length),
    collapsibleList("What the capture cannot show", limits, limits.length),
  );
}

function auditColumn() {
  const { compared, findingsCount, notCompared, unread } = data.audit;
  const cards = findings.map(findingCard);
  const shown = Math.min(contradictions.length, 3);
  const omissions = Object.entries(notCompared)
    .map(([reason, count]) => `${formatCount(count, "resource")} not compared: ${reason}`)
    .map((text) => element("li", {}, text));
  const verdict = contradictions.length > 0 ? "" : ", and found no contradiction";
  return element(
    "div",
    { id: "findings", class: shown > 0 ? "prominent" : undefined },
    element("h2", {}, "Audit of the reported status"),
    element("ol", {}, cards.slice(0, shown)),
    compared > 0
      ? `Compared ${formatCount(compared, "field")}${verdict}${unreadClause(unread)}.`
      : "There is no report that could be compared.",
    collapsibleList(
      shown > 0 ? "More findings" : "Unconfirmed, and notes",
      cards.slice(shown),
      findingsCount - shown,
      "audit",
    ),
    omissions.length > 0 && element("ul", { class: "muted" }, omissions),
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
      onclick: () => updateView({ episode, ...initialViewOf(episode), at: episode.at }),
    },
    `${episode.at === end ? "At the end" : formatShortTime(episode.at).replace(/\.\d+/, "")}: ${outcome}`,
  );
}

function scope() {
  return [
    data.sources.join(", "),
    data.target,
    data.namespace && `namespace ${data.namespace}`,
    data.profiles.length > 0 && `rules ${data.profiles.join(", ")}`,
    end > 0 ? `${formatSecond(0)} to ${formatSecond(end)}` : `as of ${formatSecond(0)}`,
  ];
}

export function drawAnswer(changes) {
  if (!changes.episode) return;
  const inOrder = [...episodes].sort((a, b) => a.at - b.at);
  const notice = (text) => element("li", { class: "notice" }, `Note: ${text}.`);
  const notices = data.warnings.filter((text) => !gapWarnings.includes(text)).map(notice);
  document.title = `${headline(view.episode)} · recount`;
  fillKeepingFocus(byId("answer"), [
    element("h1", {}, headline(view.episode)),
    muted(scope().filter(Boolean).join(" · ")),
    element("ul", {}, notices.slice(0, 2)),
    collapsibleList("More notes", notices.slice(2), notices.length - 2),
    collapsibleList("Gaps in the capture", gapWarnings.map(notice), gapWarnings.length),
    episodes.length > 1 && element("div", { class: "episodes" }, inOrder.map(episodeButton)),
    element("div", { class: "columns" }, causesColumn(view.episode), auditColumn()),
  ]);
}
