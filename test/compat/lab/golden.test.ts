// Each verb still gives the exit code and every JSON field that the released commit gave. It may add fields.
import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { winnodeBin } from '../../support/winnode.js';
import { profiles } from '../fixtures.js';
import { expectedOf, withoutAdditions } from './differences.js';
import { goldenFile, runStory } from './story.js';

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
    const expected = withSortedLines(expectedOf(profile, recorded));
    expect(withSortedLines(withoutAdditions(results[scene]))).toMatchObject(expected);
  });
});
