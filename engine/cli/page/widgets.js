// Text and small widgets that the answer, the timeline and the side panel share.

import { definitionList, element, link, message, muted } from "./dom.js";
import { findResource } from "./model.js";
import { formatDuration, formatShortTime, parseTime } from "./time.js";
import { updateView, view } from "./view.js";

export const healthIcons = {
  Current: "✓",
  InProgress: "◐",
  Failed: "✕",
  Terminating: "↓",
  Unknown: "?",
};
export const titleOf = ({ kind, name }) => `${kind}/${name}`;
export const formatCount = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const orNone = (value) => String(value ?? "(none)");
export const joined = (nodes, between) => nodes.flatMap((node, at) => [at > 0 && between, node]);

export const healthBadge = (health) =>
  element("span", { class: `key ${health}` }, `${healthIcons[health]} ${health}`);

export function resourceLink(identity, at = view.episode.at) {
  const selected = findResource(identity, at);
  return selected ? link(titleOf(identity), () => updateView({ selected, at })) : titleOf(identity);
}

export const timeLink = (at, key) => link(formatShortTime(at), () => updateView({ at }), key);

// A host's record has no file, and `about` then says who made the change.
export const citation = ({ file, line, about }) =>
  file
    ? element("div", { class: "muted" }, `${file}:${line}`, about && ` (${about})`)
    : about && element("div", { class: "muted" }, about);

export const evidenceOf = (citations, fullMessage) =>
  (citations.length > 0 || fullMessage) &&
  element(
    "details",
    {},
    element(
      "summary",
      { class: "muted" },
      fullMessage ? "Evidence, and the whole message" : "Evidence",
    ),
    citations.map(citation),
    fullMessage && element("p", { class: "code full-text" }, fullMessage),
  );

export const editTitle = (edit) =>
  [edit.by && `by ${edit.by}`, edit.summary].filter(Boolean).join(": ");

export function editFields({ fields }, limit) {
  const formatValue = (value) => (value === null ? "(none)" : JSON.stringify(value));
  return [
    fields
      .slice(0, limit)
      .map(({ field, from, to, hidden }) =>
        element(
          "div",
          { class: "code message" },
          hidden
            ? `${field}: its hidden value ${hidden}`
            : `${field}: ${formatValue(from)} → ${formatValue(to)}`,
        ),
      ),
    fields.length > limit && muted(`and ${fields.length - limit} more`),
  ];
}

export const editTime = (edit, key) =>
  edit.time ? timeLink(parseTime(edit.time), key) : "an unknown time";

export const describeFinding = ({ field, reported, derived }) =>
  `reported ${field} as ${orNone(reported)}, and the facts give ${orNone(derived)}`;

export function findingCard(finding) {
  const { verdict, since, until } = finding;
  return element(
    "li",
    { class: verdict === "contradiction" ? "card severe" : "card" },
    element("b", {}, `${verdict}: `),
    resourceLink(finding, since),
    ` ${describeFinding(finding)}`,
    message(finding.explanation),
    finding.alsoWrong.map((other) => element("div", {}, `It also ${describeFinding(other)}.`)),
    definitionList([
      [
        "Differed",
        [
          until > since ? `for ${formatDuration(until - since)}, from ` : "at ",
          timeLink(since, `${finding.field} ${since}`),
          finding.open && until > since && ", until it was last seen",
        ],
      ],
    ]),
    evidenceOf(finding.evidence),
  );
}
