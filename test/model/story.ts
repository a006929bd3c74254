// A story is plain data, so one that fails can be printed, cut down and played again.
import { badChanges, firstConfig, goodChanges, type Config } from './configs.js';
import { Random } from './random.js';

export interface Call {
  verb: 'apply' | 'upgrade' | 'maintain' | 'remove' | 'status';
  /** Which process makes it. A process keeps its fleet open until it is killed. */
  by: 'A' | 'B';
  config: Config;
  /** The default is all of them. */
  hosts?: string[];
  startAfterS?: number;
}

export interface Mishap {
  kind: 'kill' | 'interrupt' | 'API down' | 'API cut off' | 'Lease writes fail' | 'host unreachable';
  /** The process that is killed, interrupted or cut off. An unreachable host is the last that went out. */
  of: Call['by'];
  /** It strikes this many operations after that many nodes have gone out. */
  after: { nodesOut: number; operations: number };
  forS: number;
}

export interface Scene {
  /** They run side by side. */
  calls: Call[];
  mishaps?: Mishap[];
  /** The time until the next scene. Outages go on meanwhile, and beyond. */
  restS?: number;
}

export interface Story {
  seed: number;
  /** How many hosts the fleet has. */
  size: number;
  /** How many nodes the model lets be out. */
  limit: number;
  /** What the fleets are opened with. The default is the limit. */
  maxUnavailable?: number;
  leaseForbidden?: boolean;
  /** They follow a join of all hosts. */
  scenes: Scene[];
  /** For the last clean run. */
  lastConfig: Config;
}

export const hostNames = (size: number) => Array.from({ length: size }, (_, index) => `win-${index + 1}`);

const verbs = [
  'apply',
  'apply',
  'apply',
  'upgrade',
  'upgrade',
  'maintain',
  'maintain',
  'remove',
  'status',
] as const;
const fewHosts = 4;
const mishapKinds = [
  ...(['kill', 'kill', 'kill', 'interrupt', 'API down', 'API cut off'] as const),
  ...(['Lease writes fail', 'host unreachable'] as const),
];

function randomMishap(random: Random, calls: Call[]): Mishap {
  const nodesOut = random.pick([0, 1, 1, 1, 1, 1, 2, 3]);
  return {
    kind: random.pick(mishapKinds),
    of: random.pick(calls).by,
    after: { nodesOut, operations: random.between(0, nodesOut === 0 ? 300 : random.pick([3, 15, 40])) },
    forS: random.pick([10, 40, 100, 100, 330, 900]),
  };
}

export function randomStory(
  { seed, size, limit }: Pick<Story, 'seed' | 'size' | 'limit'>,
  length: number,
): Story {
  const random = new Random(`story ${seed}`);
  let good = firstConfig;

  function randomCall(by: Call['by']): Call {
    if (random.chance(0.7)) good = { ...good, ...random.pick(goodChanges) };
    return {
      verb: random.pick(verbs),
      by,
      config: random.chance(0.3) ? { ...good, ...random.pick(badChanges) } : good,
      // Half of the calls keep to a few hosts, so that calls often meet on one.
      hosts: random.chance(0.05)
        ? undefined
        : random.sample(hostNames(random.pick([fewHosts, size])), random.between(1, fewHosts)),
    };
  }

  const scenes = Array.from({ length }, (): Scene => {
    const calls = [randomCall(random.pick(['A', 'B']))];
    if (random.chance(0.5))
      calls.push({
        ...randomCall(random.pick(['A', 'B'])),
        startAfterS: random.between(0, random.pick([0, 10, 60])),
      });
    const mishaps = Array.from({ length: random.pick([0, 1, 1, 2, 2]) }, () => randomMishap(random, calls));
    // One cause, such as a cut cable, often brings two mishaps.
    if (mishaps.length === 2 && random.chance(0.6)) mishaps[1].after = mishaps[0].after;
    return { calls, mishaps, restS: random.pick([0, 0, 20, 120]) };
  });
  return { seed, size, limit, scenes, lastConfig: good };
}
