// Stories that need a coincidence which random ones seldom hit.
import { firstConfig, type Config } from './configs.js';
import type { Call, Mishap, Scene, Story } from './story.js';

const good: Config = { ...firstConfig, kubelet: { maxPods: 60 } };
const bad: Config = { ...firstConfig, kubeletArgs: ['--node-lables=a=b'] };

const apply = (by: Call['by'], host: string, config: Config): Call => ({
  verb: 'apply',
  by,
  config,
  hosts: [host],
});

/** It strikes process A when the first node has just gone out. */
const mishap = (kind: Mishap['kind'], forS = 0, operations = 0): Mishap => ({
  kind,
  of: 'A',
  after: { nodesOut: 1, operations },
  forS,
});

const story = (...scenes: Scene[]): Story => ({
  seed: 0,
  size: 3,
  limit: 1,
  scenes,
  lastConfig: firstConfig,
});

export const hardStories: Record<string, Story> = {
  "a killed run's broken node still looks Ready after the API was down": story({
    calls: [apply('A', 'win-1', bad), { ...apply('B', 'win-2', good), startAfterS: 1 }],
    mishaps: [mishap('API down', 100, 1), mishap('kill', 0, 2)],
  }),
  'an open fleet sees the same node left out twice': story(
    { calls: [apply('A', 'win-1', good)], mishaps: [mishap('interrupt')] },
    { calls: [apply('B', 'win-2', good)] },
    { calls: [apply('A', 'win-1', bad)], mishaps: [mishap('interrupt')] },
    { calls: [apply('B', 'win-3', good)] },
  ),
  'a rollback reaches its host only after the slot has gone to another run': story({
    calls: [
      apply('A', 'win-1', good),
      { verb: 'maintain', by: 'B', config: good, hosts: ['win-2', 'win-3'], startAfterS: 3 },
    ],
    mishaps: [mishap('API cut off', 900), mishap('host unreachable', 130)],
  }),
  'a slot that could not be released is still listed when its node is next changed': story(
    { calls: [apply('A', 'win-1', good)], mishaps: [mishap('Lease writes fail', 30)], restS: 60 },
    {
      calls: [
        { verb: 'maintain', by: 'A', config: good, hosts: ['win-2'], startAfterS: 1 },
        apply('A', 'win-1', { payload: 'new' }),
      ],
    },
  ),
};
