// Lookups over the report's data. The engine has already worked out every state, cause and finding,
// and this module only indexes them.

import { data } from "./data.js";
import { parseTime, second } from "./time.js";

export const end = parseTime(data.end) ?? 0;
const nameKey = ({ group, kind, namespace, name }) =>
  JSON.stringify([group, kind, namespace, name]);
const byName = new Map();

export const resources = data.resources.map((row, index) => ({
  ...row,
  index,
  firstSeen: row.steps[0][0],
  removed: row.removed ?? Number.POSITIVE_INFINITY,
  children: [],
  findings: [],
}));

for (const resource of resources) {
  resource.parent = resources[resource.parent];
  resource.parent?.children.push(resource);
  if (!byName.has(nameKey(resource))) byName.set(nameKey(resource), []);
  byName.get(nameKey(resource)).push(resource);
}

export const existsAt = (resource, time) => resource.firstSeen <= time && time < resource.removed;

// Finds the resource that an identity names, preferring the incarnation that exists at `time`.
// Returns undefined if the page does not include the resource.
export function findResource(identity, time) {
  const incarnations = (byName.get(nameKey(identity)) ?? []).filter(
    (resource) => !identity.uid || resource.uid === identity.uid,
  );
  return incarnations.find((resource) => existsAt(resource, time)) ?? incarnations[0];
}

const withTimes = (entry) => ({
  ...entry,
  since: parseTime(entry.since) ?? 0,
  until: parseTime(entry.until) ?? end,
});

export const gaps = data.gaps.map(withTimes);
export const findings = data.audit.findings.map((finding) => ({
  ...withTimes(finding),
  alsoWrong: finding.alsoWrong.map(withTimes),
}));
export const episodes = data.episodes.map((episode) => ({
  ...episode,
  at: parseTime(episode.at) ?? end,
}));
for (const finding of findings) findResource(finding, finding.since)?.findings.push(finding);

// A dump covers a single instant. To give it a useful axis, the axis is extended back to the time
// when its problems began.
const problemStarts = [
  ...episodes[0].causes.slice(0, 3).flatMap((cause) => [cause.since, cause.edit?.time]),
  ...data.audit.findings.map((finding) => finding.since),
].map((text) => parseTime(text) ?? 0);
const earliest = end > 0 ? 0 : Math.min(-60 * second, ...problemStarts);
const length = end - earliest;
export const fullRange = {
  from: earliest - length * 0.02,
  to: end + length * (end > 0 ? 0.03 : 0.25),
};

// Decodes a resource's history on first use. `steps` lists the changes in order. `tracks` has one
// entry for each field, with the values that the field took and the time of each value.
export function historyOf(resource) {
  if (resource.history) return resource.history;
  const tracks = new Map();
  const steps = resource.steps.map(
    ([time, timing, sequence, cause, file, line, user, ...pairs]) => {
      const changes = [];
      for (let at = 0; at < pairs.length; at += 2) {
        const field = data.fields[pairs[at]];
        if (!tracks.has(field)) tracks.set(field, { ...field, times: [], values: [] });
        const track = tracks.get(field);
        changes.push({ field, from: track.values.at(-1) ?? null, to: data.values[pairs[at + 1]] });
        track.times.push(time);
        track.values.push(data.values[pairs[at + 1]]);
      }
      const evidence = { file: data.values[file], line, about: data.values[user] };
      return {
        time,
        isEstimated: timing === 1,
        sequence,
        cause: data.values[cause],
        evidence,
        changes,
      };
    },
  );
  resource.history = { steps, tracks: [...tracks.values()] };
  return resource.history;
}

export const tracksOf = (resource, aspect, view) =>
  historyOf(resource).tracks.filter(
    (track) => track.aspect === aspect && (!view || track.view === view),
  );

export const trackOf = (resource, aspect, view = "derived", name = "") =>
  tracksOf(resource, aspect, view).find((track) => track.name === name);

// Counts the entries of the sorted array `times` that are at or before `time`.
export function countUpTo(times, time) {
  let low = 0;
  for (let high = times.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

export const valueAt = (track, time) => track?.values[countUpTo(track.times, time) - 1] ?? null;

export function statusAt(resource, time) {
  const value = (aspect) => valueAt(trackOf(resource, aspect), time);
  return {
    states: tracksOf(resource, "state").map((track) => valueAt(track, time)),
    health: value("health") ?? "Unknown",
    reason: value("healthReason"),
    message: value("healthMessage"),
    desired: value("desired"),
    generation: value("generation"),
  };
}

// `track` is the track of the condition's status.
export function conditionAt(resource, track, time) {
  const value = (aspect) => valueAt(trackOf(resource, aspect, track.view, track.name), time);
  return {
    status: valueAt(track, time),
    reason: value("reason"),
    message: value("message"),
    since: parseTime(value("since")),
  };
}

// Splits the resource's lifetime into intervals within which none of the tracks changes.
export function intervalsOf(resource, tracks) {
  const times = [...new Set(tracks.flatMap((track) => track?.times ?? []))].sort((a, b) => a - b);
  return times
    .filter((time) => time < resource.removed)
    .map((since, at) => ({ since, until: times[at + 1] ?? resource.removed }));
}
