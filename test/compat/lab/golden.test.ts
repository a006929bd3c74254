// Each verb still gives the exit code and every JSON field that the released commit gave. It may add fields.
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { winnodeBin } from '../../support/winnode.js';
import { profiles } from '../fixtures.js';
import { versions } from './site.js';
import { goldenFile, runStory } from './story.js';

/** Where the present code differs on purpose. `amend` turns a host's recorded result into the expected one. */
const deliberateDifferences = [
  {
    scenes: ['upgrade dry run', 'upgrade'],
    reason: 'A plan that changes a version names both versions, in a line of its own.',
    amend: (host) => host.changes.push(`upgrade kubernetes from ${versions.old} to ${versions.next}`),
  },
  {
    scenes: ['upgrade dry run'],
    reason: 'The summary counts that line.',
    amend: (host) => (host.summary = host.summary.replace(/\d+/, (count) => Number(count) + 1)),
  },
  {
    scenes: ['preflight'],
    reason: "Preflight also reads PowerShell's execution policy.",
    amend: (host) => host.checks.splice(3, 0, { name: 'execution-policy', status: 'ok' }),
  },
  {
    scenes: ['preflight'],
    reason: 'Preflight also looks for a running WMCO.',
    amend: (host) => host.checks.push({ name: 'wmco', status: 'ok' }),
  },
];

function expectedOf(scene, recorded) {
  const expected = structuredClone(recorded);
  for (const { scenes, amend } of deliberateDifferences)
    if (scenes.includes(scene)) expected.json.hosts.forEach(amend);
  return expected;
}

function withSortedLines(result) {
  const sorted = structuredClone(result);
  for (const host of sorted.json.hosts ?? []) for (const lines of [host.changes, host.reasons]) lines?.sort();
  return sorted;
}

describe.each(profiles)('on %s', (profile) => {
  const recording = JSON.parse(readFileSync(goldenFile(profile), 'utf8'));
  let results;
  beforeAll(async () => {
    results = await runStory(profile, winnodeBin);
  }, 1_200_000);

  test.each(Object.entries(recording))('%s gives what was recorded', (scene, recorded) => {
    expect(withSortedLines(results[scene])).toMatchObject(withSortedLines(expectedOf(scene, recorded)));
  });
});
