// What the reader is looking at. The address keeps it, so that a link shows the same.
import { formatTime, parseTime } from "./clock.js";
import { end, episodes, findings, resources, rowOf, whole } from "./model.js";

export const view = { folded: new Set() };
const listeners = [];

const uses = new Map();
const byKey = new Map();
for (const resource of [...resources].sort((one, other) => one.born - other.born)) {
  const name = [resource.kind, resource.namespace, resource.name].filter(Boolean).join("/");
  uses.set(name, (uses.get(name) ?? 0) + 1);
  resource.key = uses.get(name) === 1 ? name : `${name}~${uses.get(name)}`;
  byKey.set(resource.key, resource);
}

// With as much again on each side, unless that would save little.
function windowAround(times) {
  const [from, to] = [Math.min(...times), Math.max(...times)];
  const length = to - from;
  if (end === 0 || length <= 0 || 5 * length > end) return whole;
  return { from: Math.max(from - length, whole.from), to: Math.min(to + length, whole.to) };
}

// The top of the first cause's path, where it shows, or else the first false report.
export function focusOf(episode) {
  const [cause] = episode.causes;
  const finding = findings.find((one) => one.verdict === "contradiction");
  if (!cause && finding) {
    const at = Math.floor(finding.open ? finding.until : (finding.since + finding.until) / 2);
    return {
      at,
      selected: rowOf(finding, at),
      ...windowAround([finding.since - (at - finding.since), finding.until]),
    };
  }
  const path = (cause?.path ?? []).map((step) => rowOf(step, episode.at));
  const began = [cause?.since, cause?.edit?.time].map((text) => parseTime(text) ?? episode.at);
  return {
    at: episode.at,
    selected: path.find(Boolean) ?? resources[0],
    ...windowAround([...began, episode.at]),
  };
}

function readAddress(url) {
  const address = new URLSearchParams(new URL(url).hash.slice(1));
  const episode = episodes[Number(address.get("episode"))] ?? episodes[0];
  const focus = focusOf(episode);
  const [from, to] = [parseTime(address.get("from")), parseTime(address.get("to"))];
  const isFresh = !address.has("at") && !address.has("resource");
  const { from: start, to: stop } = isFresh ? focus : whole;
  return {
    episode,
    selected: byKey.get(address.get("resource")) ?? focus.selected,
    at: parseTime(address.get("at")) ?? focus.at,
    ...(from !== null && to !== null && from < to ? { from, to } : { from: start, to: stop }),
    filter: address.get("filter") ?? "",
    // In a large dump, what is well has no history to show.
    onlyUnwell:
      address.has("unwell") ||
      (isFresh && end === 0 && resources.length > 20 && episode.causes.length > 0),
  };
}

function writeAddress() {
  const isZoomed = view.to - view.from < (whole.to - whole.from) * 0.999;
  const entries = Object.entries({
    resource: view.selected?.key,
    at: formatTime(view.at),
    from: isZoomed && formatTime(view.from),
    to: isZoomed && formatTime(view.to),
    episode: episodes.indexOf(view.episode),
    filter: view.filter,
    unwell: view.onlyUnwell,
  });
  const query = new URLSearchParams(entries.filter(([, value]) => value)).toString();
  history.replaceState(null, "", `#${query.replaceAll("%2F", "/").replaceAll("%3A", ":")}`);
}

export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

let pendingWrite;

export function show(changes) {
  Object.assign(view, changes);
  view.at = clamp(view.at, Math.min(whole.from, 0), end);
  const width = clamp(view.to - view.from, 1e6, whole.to - whole.from);
  const isOutside = "at" in changes && (view.at < view.from || view.at > view.to);
  view.from = clamp(isOutside ? view.at - width / 2 : view.from, whole.from, whole.to - width);
  view.to = view.from + width;
  for (let above = changes.selected?.parent; above; above = above.parent) view.folded.delete(above);
  for (const listener of listeners) listener(changes);
  // Browsers limit how often the address may change.
  clearTimeout(pendingWrite);
  pendingWrite = setTimeout(writeAddress, 100);
}

export function zoom(factor, around = view.at) {
  show({ from: around - (around - view.from) * factor, to: around + (view.to - around) * factor });
}

// From 0 to 1, within what is shown.
export const placeOf = (time) => (time - view.from) / (view.to - view.from);

// Each listener is told what was changed.
export function startView(...toTell) {
  listeners.push(...toTell);
  window.addEventListener("hashchange", ({ newURL }) => show(readAddress(newURL)));
  show(readAddress(location.href));
}
