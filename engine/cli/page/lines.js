// Which lines the timeline has, and where each stands.
import { existsAt, resources, rowOf, trackOf, tracksOf, valueAt } from "./model.js";
import { view } from "./view.js";

const lineHeights = { resource: 32, tier: 18, lane: 23 };

// A long list of children starts folded, unless a cause is among them.
export function foldCrowds() {
  for (const resource of resources) {
    if (resource.children.length > 50) view.folded.add(resource);
  }
  for (const cause of view.episode.causes) {
    for (const step of cause.path) view.folded.delete(rowOf(step, view.episode.at)?.parent);
  }
}

function passesFilter(resource, blamed) {
  const text = `${resource.kind}/${resource.namespace}/${resource.name} ${resource.kind}/${resource.name}`;
  const words = view.filter.toLowerCase().split(/\s+/);
  if (!words.every((word) => text.toLowerCase().includes(word))) return false;
  if (!view.onlyUnwell || blamed.has(resource) || resource.findings.length > 0) return true;
  const health = valueAt(trackOf(resource, "health"), view.at);
  return existsAt(resource, view.at) && health !== "Current" && health !== "Unknown";
}

// With a filter, what passes it is shown under its ancestors, folded or not.
function wantedResources() {
  const wanted = new Set();
  const named = view.episode.causes.flatMap((cause) => [...cause.path, ...cause.alike]);
  const blamed = new Set(named.map((one) => rowOf(one, view.episode.at)));
  const isFiltered = view.filter.trim() !== "" || view.onlyUnwell;
  for (const resource of resources) {
    const { parent } = resource;
    if (!isFiltered) {
      if (!parent || (wanted.has(parent) && !view.folded.has(parent))) wanted.add(resource);
    } else if (passesFilter(resource, blamed)) {
      for (let one = resource; one && !wanted.has(one); one = one.parent) wanted.add(one);
    }
  }
  return wanted;
}

export const conditionsOf = (resource, side) =>
  tracksOf(resource, "condition", side).sort(
    (one, other) => one.name.localeCompare(other.name) || one.view.localeCompare(other.view),
  );

// The derived ones, if the kind has any.
export function mainConditionsOf(resource) {
  const derived = conditionsOf(resource, "derived");
  return derived.length > 0 ? derived : conditionsOf(resource);
}

export function listLines() {
  const wanted = wantedResources();
  const lines = [];
  const depths = new Map();
  const lastTiers = new Map();
  const add = (sort, line) => {
    const last = lines.at(-1);
    lines.push({
      ...line,
      sort,
      height: lineHeights[sort],
      top: last ? last.top + last.height : 0,
    });
  };
  for (const resource of resources.filter((one) => wanted.has(one))) {
    const { parent, tier } = resource;
    const depth = parent ? depths.get(parent) + 1 : 0;
    depths.set(resource, depth);
    if (tier && tier !== lastTiers.get(parent)) add("tier", { resource, depth });
    lastTiers.set(parent, tier);
    add("resource", { resource, depth });
    if (resource !== view.selected) continue;
    for (const track of mainConditionsOf(resource)) add("lane", { resource, depth, track });
  }
  return lines;
}
