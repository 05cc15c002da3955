// How the answer and the panel put the same things.
import { formatBriefly, formatDuration, parseTime } from "./clock.js";
import { element, facts, faint, link, message } from "./dom.js";
import { rowOf } from "./model.js";
import { show, view } from "./view.js";

export const glyphs = {
  Current: "✓",
  InProgress: "◐",
  Failed: "✕",
  Terminating: "↓",
  Unknown: "?",
};
export const titleOf = ({ kind, name }) => `${kind}/${name}`;
export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
export const orNone = (value) => String(value ?? "(none)");
export const joined = (nodes, between) => nodes.flatMap((node, at) => [at > 0 && between, node]);

export const healthKey = (health) =>
  element("span", { class: `key ${health}` }, `${glyphs[health]} ${health}`);

export function resourceLink(identity, at = view.episode.at) {
  const selected = rowOf(identity, at);
  return selected ? link(titleOf(identity), () => show({ selected, at })) : titleOf(identity);
}

export const timeLink = (at, key) => link(formatBriefly(at), () => show({ at }), key);

export const citation = ({ file, line, about }) =>
  file && element("div", { class: "faint" }, `${file}:${line}`, about && ` (${about})`);

export const evidenceOf = (citations, wholeMessage) =>
  (citations.length > 0 || wholeMessage) &&
  element(
    "details",
    {},
    element(
      "summary",
      { class: "faint" },
      wholeMessage ? "Evidence, and the whole message" : "Evidence",
    ),
    citations.map(citation),
    wholeMessage && element("p", { class: "code whole" }, wholeMessage),
  );

export const editTitle = (edit) =>
  [edit.by && `by ${edit.by}`, edit.summary].filter(Boolean).join(": ");

export function editFields({ fields }, most) {
  const spell = (value) => (value === null ? "(none)" : JSON.stringify(value));
  return [
    fields
      .slice(0, most)
      .map(({ field, from, to }) =>
        element("div", { class: "code message" }, `${field}: ${spell(from)} → ${spell(to)}`),
      ),
    fields.length > most && faint(`and ${fields.length - most} more`),
  ];
}

export const editTime = (edit, key) =>
  edit.time ? timeLink(parseTime(edit.time), key) : "an unknown time";

export const claimOf = ({ field, reported, derived }) =>
  `reported ${field} as ${orNone(reported)}, and the facts give ${orNone(derived)}`;

export function findingCard(finding) {
  const { verdict, since, until } = finding;
  return element(
    "li",
    { class: verdict === "contradiction" ? "card grave" : "card" },
    element("b", {}, `${verdict}: `),
    resourceLink(finding, since),
    ` ${claimOf(finding)}`,
    message(finding.explanation),
    facts([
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
