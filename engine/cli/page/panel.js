// Draws the side panel, which shows the selected resource as it was at the cursor.
import { chartsOf } from "./charts.js";
import { data } from "./data.js";
import { byId, definitionList, element, fillKeepingFocus, link, message, muted } from "./dom.js";
import { conditionsOf } from "./layout.js";
import {
  conditionAt,
  countUpTo,
  episodes,
  existsAt,
  historyOf,
  statusAt,
  tracksOf,
  valueAt,
} from "./model.js";
import { formatSecond, formatShortTime, formatTime, parseTime } from "./time.js";
import { absenceReason } from "./timeline.js";
import { updateView, view } from "./view.js";
import {
  citation,
  editFields,
  editTime,
  editTitle,
  findingCard,
  healthBadge,
  orNone,
  timeLink,
  titleOf,
} from "./widgets.js";

const section = (id, title, items, tag = "ul") =>
  items.some(Boolean) && [element("h2", {}, title), element(tag, { id }, items)];

function statusSummary(resource) {
  if (!existsAt(resource, view.at))
    return element("p", {}, `At the cursor: ${absenceReason(resource)}.`);
  const { health, reason, message: text, desired, generation } = statusAt(resource, view.at);
  const spec = [
    desired !== null && `wants ${desired}`,
    generation !== null && `generation ${generation}`,
  ];
  return [
    element(
      "p",
      { id: "health" },
      healthBadge(health),
      reason && ` ${reason} `,
      muted(" ", spec.filter(Boolean).join(", ")),
    ),
    message(text),
    tracksOf(resource, "note").map(
      (note) => valueAt(note, view.at) && element("p", { class: "muted" }, `Note: ${note.name}`),
    ),
  ];
}

function conditionItem(resource, track) {
  const { status, reason, message: text, since } = conditionAt(resource, track, view.at);
  return (
    status &&
    element(
      "li",
      { "data-view": track.view, "data-type": track.name },
      `${track.name} `,
      element("span", { class: `key is-${status}` }, status),
      reason && ` ${reason}`,
      muted(
        ` ${track.view}`,
        since !== null && `, since ${formatShortTime(since).replace(/\.\d+/, "")}`,
      ),
      message(text),
    )
  );
}

// If the command lacked the resource's machine, only the states in its history can be listed.
function regionItems(resource) {
  const { regions } = data.machines[resource.machine];
  return tracksOf(resource, "state").map((track) => {
    const current = valueAt(track, view.at);
    const states = regions[track.region] ?? [...new Set(track.values)].filter(Boolean);
    const chip = (state) => element("span", { "aria-current": state === current }, state);
    return element("li", { class: "states" }, states.map(chip));
  });
}

const labelOf = (key) => key.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);

function tableOf(rows) {
  const line = (tag, cells) =>
    element(
      "tr",
      {},
      cells.map((cell) => element(tag, {}, cell)),
    );
  const body = rows.map((row) => line("td", Object.values(row)));
  return element(
    "div",
    { class: "table" },
    element("table", {}, line("th", Object.keys(rows[0]).map(labelOf)), body),
  );
}

function detailItems({ remarks = [], ...rest } = {}) {
  const isTable = ([, value]) => typeof value[0] === "object";
  const entries = Object.entries(rest);
  const pairs = entries
    .filter((entry) => !isTable(entry))
    .map(([key, value]) => [labelOf(key), [value].flat().join(", ")]);
  return [
    pairs.length > 0 && definitionList(pairs),
    ...remarks.map(message),
    ...entries.filter(isTable).map(([, rows]) => tableOf(rows)),
  ];
}

const editItem = (edit, at) =>
  element(
    "li",
    {},
    "◆ ",
    editTime(edit, `edit ${at}`),
    " ",
    editTitle(edit),
    editFields(edit, 12),
    edit.evidence.map(citation),
  );

const clueItem = ([time, what, file, line]) =>
  element(
    "li",
    {},
    muted(`${formatSecond(parseTime(time))} `),
    data.values[what],
    citation({ file: data.values[file], line }),
  );

function changeLine({ field: { view: side, aspect, name }, from, to }) {
  if (aspect === "since" || aspect === "conditionGeneration") return null;
  const isMessage = aspect === "message" || aspect === "healthMessage";
  const subject = ["count", "condition"].includes(aspect)
    ? name
    : `${aspect === "note" ? "" : name} ${labelOf(aspect)}`.trim();
  const values = from === null || isMessage ? orNone(to) : `${from} → ${orNone(to)}`;
  return element(
    "div",
    { class: "message" },
    muted(side === "reported" ? `reported ${subject} ` : `${subject} `),
    values,
  );
}

// Lists up to 15 steps on each side of the cursor.
function stepItems(resource) {
  const { steps } = historyOf(resource);
  const next = countUpTo(
    steps.map(({ time }) => time),
    view.at,
  );
  const [first, last] = [Math.max(next - 15, 0), Math.min(next + 15, steps.length)];
  const more = (step, text) =>
    step &&
    element(
      "li",
      {},
      link(text, () => updateView({ at: step.time }), text.split(" ")[1]),
    );
  const item = (step, at) =>
    element(
      "li",
      { class: first + at === next - 1 ? "now" : undefined },
      timeLink(step.time, `step ${first + at}`),
      step.isEstimated && muted(" estimated"),
      element("b", {}, ` ${step.cause || "as it was"} `),
      muted(`@${step.sequence}`),
      step.time < resource.removed && step.changes.map(changeLine),
      citation(step.evidence),
    );
  return [
    more(steps[first - 1], `${first} earlier`),
    ...steps.slice(first, last).map(item),
    more(steps[last], `${steps.length - last} later`),
  ];
}

export function drawPanel(changes) {
  const resource = view.selected;
  if (!resource) return;
  const place = [resource.namespace && `in ${resource.namespace}`, resource.group, resource.uid];
  fillKeepingFocus(byId("panel"), [
    element("h3", {}, titleOf(resource)),
    element("p", { class: "muted" }, place.filter(Boolean).join(" · ")),
    element("h2", {}, `At ${formatTime(view.at)}`),
    statusSummary(resource),
    section("machine", "States", regionItems(resource)),
    section("counts", "Counts", chartsOf(resource), "div"),
    section(
      "conditions",
      "Conditions",
      conditionsOf(resource).map((track) => conditionItem(resource, track)),
    ),
    section("own-findings", "Findings", resource.findings.slice(0, 20).map(findingCard)),
    section(
      "detail",
      `In detail, at ${formatSecond(episodes[0].at)}`,
      detailItems(resource.detail),
      "div",
    ),
    section("edits", "Changes of spec, latest first", resource.edits.map(editItem)),
    section("steps", "Transitions", stepItems(resource)),
    section("clues", "By its own times and Events", resource.clues.map(clueItem)),
  ]);
  if (changes.selected) byId("panel").scrollTop = 0;
}
