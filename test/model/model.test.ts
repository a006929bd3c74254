// Random stories on a simulated fleet of 50. MODEL_SEEDS=100-199 plays other seeds, and MODEL_SEEDS=7 plays one.
import './immediate-io.js';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { firstConfig, writePayloads, type Config } from './configs.js';
import { hardStories } from './hard-stories.js';
import { randomStory, type Call, type Story } from './story.js';

const { play } = await import('./play.js');

const [firstSeed, lastSeed = firstSeed] = (process.env.MODEL_SEEDS ?? '1-2').split('-').map(Number);
const seeds = Array.from({ length: lastSeed - firstSeed + 1 }, (_, index) => firstSeed + index);
const limits = [2, 1, 3, 1];
const scenesInAStory = 10;

let folder: string;
beforeAll(() => {
  folder = mkdtempSync(join(tmpdir(), 'winnode-model-'));
  writePayloads(folder);
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

describe('verbs, config changes, kills and outages', () => {
  test.each(seeds)(
    'keep within the limit, and a last clean run ends with all Done (seed %i)',
    async (seed) => {
      const limit = limits[seed % limits.length];
      const { states, mostOut, stillOut } = await play(
        randomStory({ seed, size: 50, limit }, scenesInAStory),
        folder,
      );
      expect({ states, mostOut, stillOut }).toEqual({ states: { Done: 50 }, mostOut: limit, stillOut: [] });
    },
  );
});

test.each(Object.entries(hardStories))('the limit holds when %s', async (_, story) => {
  expect(await play(story, folder)).toMatchObject({ states: { Done: story.size }, mostOut: story.limit });
});

describe('the check', () => {
  const config: Config = { ...firstConfig, kubelet: { maxPods: 60 } };
  const story = (calls: Call[], rest: Partial<Story>): Story => ({
    seed: 0,
    size: 6,
    limit: 1,
    scenes: [{ calls }],
    lastConfig: firstConfig,
    ...rest,
  });
  const twoCalls = (second: Call['by']): Call[] => [
    { verb: 'apply', by: 'A', config, hosts: ['win-1', 'win-2', 'win-3'] },
    { verb: 'apply', by: second, config, hosts: ['win-4', 'win-5', 'win-6'] },
  ];
  const breach = /^2 nodes are out, with a limit of 1: .*\nSeed 0: /;

  test('fails when the fleet is opened with no limit to speak of', async () => {
    const unlimited = story([{ verb: 'apply', by: 'A', config }], { maxUnavailable: 50 });
    await expect(play(unlimited, folder)).rejects.toThrow(breach);
  });

  test('fails when two fleets may not use the Lease', async () => {
    await expect(play(story(twoCalls('B'), { leaseForbidden: true }), folder)).rejects.toThrow(breach);
  });

  test.each([
    ['two fleets share the Lease', story(twoCalls('B'), {})],
    ['one fleet that may not use the Lease makes both calls', story(twoCalls('A'), { leaseForbidden: true })],
  ])('passes when %s', async (_, same) => {
    expect(await play(same, folder)).toMatchObject({ states: { Done: 6 }, mostOut: 1 });
  });
});
