// What is drawn along the axis of time.
import { data, formatBriefly, parseTime } from "./clock.js";
import { element } from "./dom.js";
import { mainConditionsOf } from "./lines.js";
import {
  conditionAt,
  end,
  gaps,
  headlineAt,
  rowOf,
  stretchesOf,
  trackOf,
  tracksOf,
} from "./model.js";
import { clamp, placeOf, view } from "./view.js";
import { claimOf, editTitle, glyphs } from "./words.js";

const percent = (share) => `${share * 100}%`;
const isInView = ({ since, until }) => since <= view.to && until >= view.from;

function stretch({ since, until }, attributes, text) {
  if (!isInView({ since, until })) return null;
  const [left, right] = [since, until].map((time) => clamp(placeOf(time), 0, 1));
  const style = {
    ...attributes.style,
    left: percent(left),
    width: `max(${percent(right - left)}, 2px)`,
  };
  return element("div", { ...attributes, style }, text);
}

const point = (time, attributes, text) =>
  isInView({ since: time, until: time }) &&
  element("div", { ...attributes, style: { left: percent(placeOf(time)) } }, text);

// Leaves out what would be drawn over, so that a long history costs no more than a short one.
function visible(stretches, isVital = () => false) {
  const drawn = new Set();
  return stretches.filter(isInView).filter((one) => {
    const key = `${Math.floor(placeOf(one.until) * 400)} ${isVital(one)}`;
    return !drawn.has(key) && drawn.add(key);
  });
}

export const cursorLine = () => point(view.at, { class: "cursor" });
export const tickMark = ({ time, label }) => point(time, { class: "tick" }, label);

export const beforeCapture = () =>
  stretch({ since: view.from, until: 0 }, { class: "cover outside", title: "Before the capture" });

export const gapCovers = (isRelevant = () => true) =>
  visible(gaps.filter(isRelevant)).map((gap) =>
    stretch(gap, {
      class: "cover gap",
      title: `The capture misses changes to ${gap.kind} objects`,
    }),
  );

export const findingCovers = (resource, field) =>
  resource.findings
    .filter(
      (one) => one.verdict === "contradiction" && (!field || one.field.split(/[ .]/)[0] === field),
    )
    .map((finding) =>
      stretch(finding, { class: "cover finding", title: `It ${claimOf(finding)}` }),
    );

export function stateWords({ states, health, reason }) {
  const words = states.filter(Boolean);
  if (reason && health !== "Current" && !words.includes(reason)) words.unshift(reason);
  return `${glyphs[health]} ${words.join(" · ")}`;
}

function stateSpans(resource) {
  const tracks = ["state", "health", "healthReason"].flatMap((aspect) =>
    tracksOf(resource, aspect),
  );
  const hasFailed = ({ since }) => headlineAt(resource, since).health === "Failed";
  return visible(stretchesOf(resource, tracks), hasFailed).map((one) => {
    const status = headlineAt(resource, one.since);
    const title = `${status.health}: ${stateWords(status)}, from ${formatBriefly(one.since)}`;
    return stretch(one, { class: `span ${status.health}`, title }, stateWords(status));
  });
}

// With `row`, as one of the thin strips under a resource's states.
export function conditionSpans(resource, track, row) {
  const reasons = trackOf(resource, "reason", track.view, track.name);
  const draw = (one, { status, reason }, suffix = "") => {
    const text = [status, reason].filter(Boolean).join(" · ");
    const title = `${track.name}: ${text}`;
    const style = row === undefined ? {} : { top: `${19 + row * 4}px` };
    const shape = row === undefined ? "span" : "strip";
    return (
      status &&
      stretch(
        one,
        { class: `${shape} is-${status}${suffix}`, title, style },
        row === undefined && text,
      )
    );
  };
  const first = conditionAt(resource, track, resource.born);
  const isOlder =
    resource.isOlderThanCapture && first.since !== null && first.since < resource.born;
  return [
    // Its reason may be newer than its time.
    isOlder &&
      draw({ since: first.since, until: resource.born }, { status: first.status }, " earlier"),
    visible(stretchesOf(resource, [track, reasons])).map((one) =>
      draw(one, conditionAt(resource, track, one.since)),
    ),
  ];
}

// The cause that it has, or that it is a victim of.
export function troubleOf(resource) {
  const isIt = (identity) =>
    identity.name === resource.name && rowOf(identity, view.episode.at) === resource;
  const causes = view.episode.causes.filter((cause) => !cause.mayBeVictim);
  const own = causes.find((cause) => isIt(cause) || cause.alike.some(isIt));
  const cause = own ?? causes.find(({ victims }) => victims.some(isIt));
  return (
    cause && {
      isCause: Boolean(own),
      since: parseTime(cause.since),
      text: own ? cause.reason : `hit by ${cause.reason}`,
    }
  );
}

// Where its own health does not show it: before the capture, and for a kind that has no sign of it.
function troubleSpan(resource) {
  const trouble = troubleOf(resource);
  if (!trouble) return null;
  const { at } = view.episode;
  const since = trouble.since ?? at;
  const attributes = {
    class: "span earlier cause",
    title: `${trouble.text}, since ${formatBriefly(since)}`,
  };
  if (["Current", "Unknown"].includes(headlineAt(resource, at).health)) {
    return stretch({ since, until: at === end ? view.to : at }, attributes, `! ${trouble.text}`);
  }
  const isOlder = trouble.isCause && resource.isOlderThanCapture && since < resource.born;
  return isOlder && stretch({ since, until: resource.born }, attributes, trouble.text);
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
    visible(clues).map(({ since, what }) => point(since, { class: "mark clue", title: what }, "○")),
    visible(edits).map(({ since, edit }) => {
      const fields = edit.fields.map(({ field }) => field).join(", ");
      return point(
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
    troubleSpan(resource),
    strips.map((track, row) => conditionSpans(resource, track, row)),
    findingCovers(resource),
    gapCovers((gap) => gap.kind === resource.kind && gap.group === resource.group),
    marks(resource),
  ];
}
