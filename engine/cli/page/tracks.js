// Draws what lies along the time axis: spans of states and conditions, overlays and markers.

import { data } from "./data.js";
import { element } from "./dom.js";
import { mainConditionsOf } from "./layout.js";
import {
  conditionAt,
  end,
  findResource,
  gaps,
  intervalsOf,
  statusAt,
  trackOf,
  tracksOf,
} from "./model.js";
import { formatShortTime, parseTime } from "./time.js";
import { clamp, positionOf, view } from "./view.js";
import { describeFinding, editTitle, healthIcons } from "./widgets.js";

const percent = (fraction) => `${fraction * 100}%`;
const isInView = ({ since, until }) => since <= view.to && until >= view.from;

function intervalBox({ since, until }, attributes, text) {
  if (!isInView({ since, until })) return null;
  const [left, right] = [since, until].map((time) => clamp(positionOf(time), 0, 1));
  const style = {
    ...attributes.style,
    left: percent(left),
    width: `max(${percent(right - left)}, 2px)`,
  };
  return element("div", { ...attributes, style }, text);
}

const pointMarker = (time, attributes, text) =>
  isInView({ since: time, until: time }) &&
  element("div", { ...attributes, style: { left: percent(positionOf(time)) } }, text);

// Keeps one interval for each 1/400 of the window, because the others would be drawn on top of it.
// This bounds the cost of a long history. An important interval is kept besides an ordinary one.
function thinOut(intervals, isImportant = () => false) {
  const drawn = new Set();
  return intervals.filter(isInView).filter((interval) => {
    const key = `${Math.floor(positionOf(interval.until) * 400)} ${isImportant(interval)}`;
    return !drawn.has(key) && drawn.add(key);
  });
}

export const cursorLine = () => pointMarker(view.at, { class: "cursor" });
export const tickMark = ({ time, label }) => pointMarker(time, { class: "tick" }, label);

export const beforeCapture = () =>
  intervalBox(
    { since: view.from, until: 0 },
    { class: "overlay outside", title: "Before the capture" },
  );

export const gapOverlays = (isRelevant = () => true) =>
  thinOut(gaps.filter(isRelevant)).map((gap) =>
    intervalBox(gap, {
      class: "overlay gap",
      title: `The capture misses changes to ${gap.kind} objects`,
    }),
  );

export const findingOverlays = (resource, field) =>
  resource.findings
    .flatMap((finding) => (field ? [finding, ...finding.alsoWrong] : [finding]))
    .filter(
      (finding) =>
        finding.verdict === "contradiction" && (!field || finding.field.split(/[ .]/)[0] === field),
    )
    .map((finding) =>
      intervalBox(finding, { class: "overlay finding", title: `It ${describeFinding(finding)}` }),
    );

export function stateLabel({ states, health, reason }) {
  const words = states.filter(Boolean);
  if (reason && health !== "Current" && !words.includes(reason)) words.unshift(reason);
  return `${healthIcons[health]} ${words.join(" · ")}`;
}

function stateSpans(resource) {
  const tracks = ["state", "health", "healthReason"].flatMap((aspect) =>
    tracksOf(resource, aspect),
  );
  const hasFailed = ({ since }) => statusAt(resource, since).health === "Failed";
  return thinOut(intervalsOf(resource, tracks), hasFailed).map((interval) => {
    const status = statusAt(resource, interval.since);
    const title = `${status.health}: ${stateLabel(status)}, from ${formatShortTime(interval.since)}`;
    return intervalBox(interval, { class: `span ${status.health}`, title }, stateLabel(status));
  });
}

// If `row` is given, the spans are drawn as that row of the thin strips under a resource's states.
export function conditionSpans(resource, track, row) {
  const reasons = trackOf(resource, "reason", track.view, track.name);
  const draw = (interval, { status, reason }, suffix = "") => {
    const text = [status, reason].filter(Boolean).join(" · ");
    const title = `${track.name}: ${text}`;
    const style = row === undefined ? {} : { top: `${19 + row * 4}px` };
    const shape = row === undefined ? "span" : "strip";
    return (
      status &&
      intervalBox(
        interval,
        { class: `${shape} is-${status}${suffix}`, title, style },
        row === undefined && text,
      )
    );
  };
  const first = conditionAt(resource, track, resource.firstSeen);
  const isOlder =
    resource.isOlderThanCapture && first.since !== null && first.since < resource.firstSeen;
  return [
    // The span before the capture has no reason, which may have changed since the last transition.
    isOlder &&
      draw({ since: first.since, until: resource.firstSeen }, { status: first.status }, " earlier"),
    thinOut(intervalsOf(resource, [track, reasons])).map((interval) =>
      draw(interval, conditionAt(resource, track, interval.since)),
    ),
  ];
}

// Describes the root cause that lies in the resource, or else the root cause that affects it.
export function problemOf(resource) {
  const isThisResource = (identity) =>
    identity.name === resource.name && findResource(identity, view.episode.at) === resource;
  const causes = view.episode.causes.filter((cause) => !cause.mayBeVictim);
  const own = causes.find((cause) => isThisResource(cause) || cause.alike.some(isThisResource));
  const cause = own ?? causes.find(({ victims }) => victims.some(isThisResource));
  return (
    cause && {
      isCause: Boolean(own),
      since: parseTime(cause.since),
      text: own ? cause.reason : `hit by ${cause.reason}`,
    }
  );
}

// Draws a problem where the resource's own health does not show it: before the capture began, or
// when the resource's health is Current or Unknown.
function problemSpan(resource) {
  const problem = problemOf(resource);
  if (!problem) return null;
  const { at } = view.episode;
  const since = problem.since ?? at;
  const attributes = {
    class: "span earlier cause",
    title: `${problem.text}, since ${formatShortTime(since)}`,
  };
  if (["Current", "Unknown"].includes(statusAt(resource, at).health)) {
    return intervalBox(
      { since, until: at === end ? view.to : at },
      attributes,
      `! ${problem.text}`,
    );
  }
  const isOlder = problem.isCause && resource.isOlderThanCapture && since < resource.firstSeen;
  return isOlder && intervalBox({ since, until: resource.firstSeen }, attributes, problem.text);
}

function marks(resource) {
  const instant = (text, rest) => ({
    since: parseTime(text) ?? end,
    until: parseTime(text) ?? end,
    ...rest,
  });
  const edits = resource.edits.map((edit) => instant(edit.time, { edit }));
  const clues = resource.clues.map(([time, what]) => instant(time, { what: data.values[what] }));
  return [
    thinOut(clues).map(({ since, what }) =>
      pointMarker(since, { class: "mark clue", title: what }, "○"),
    ),
    thinOut(edits).map(({ since, edit }) => {
      const fields = edit.fields.map(({ field }) => field).join(", ");
      return pointMarker(
        since,
        { class: "mark edit", title: `Spec changed ${editTitle(edit)} ${fields}` },
        "◆",
      );
    }),
  ];
}

export function resourceTrack(resource) {
  const strips = mainConditionsOf(resource).slice(0, 3);
  return [
    stateSpans(resource),
    problemSpan(resource),
    strips.map((track, row) => conditionSpans(resource, track, row)),
    findingOverlays(resource),
    gapOverlays((gap) => gap.kind === resource.kind && gap.group === resource.group),
    marks(resource),
  ];
}
