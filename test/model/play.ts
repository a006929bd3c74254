import { jest } from '@jest/globals';
import { pause, runClock, startClock, stopClock } from './clock.js';
import { firstConfig } from './configs.js';
import { Operator } from './operator.js';
import { Random } from './random.js';
import { hostNames, type Call, type Mishap, type Scene, type Story } from './story.js';
import { WatchedWorld } from './world.js';

const logLinesShown = 60;

function tally(words: string[]): Record<string, number> {
  const counts: Record<string, number> = {};
  for (const word of words) counts[word] = (counts[word] ?? 0) + 1;
  return counts;
}

class Play {
  readonly world: WatchedWorld;
  readonly #operators = new Map<Call['by'], Operator>();
  readonly #outages: Promise<void>[] = [];
  #lastOut = hostNames(1)[0];

  constructor(
    private readonly story: Story,
    private readonly folder: string,
  ) {
    this.world = new WatchedWorld(hostNames(story.size), story.limit, new Random(`world ${story.seed}`));
  }

  async run() {
    const { scenes, lastConfig } = this.story;
    await this.#cleanRun({ verb: 'apply', by: 'A', config: firstConfig });
    for (const scene of scenes) await this.#scene(scene);
    await Promise.all(this.#outages);
    await this.#cleanRun({ verb: 'apply', by: 'A', config: lastConfig });
    const hosts = await this.#cleanRun({ verb: 'status', by: 'B', config: lastConfig });
    const unfinished = hosts.filter(({ state }) => state !== 'Done');
    if (unfinished.length > 0)
      this.world.fail(
        unfinished.map(({ target, state, reasons }) => `${target} is ${state}: ${reasons}`).join('\n'),
      );
    for (const operator of this.#operators.values()) await operator.close();
    const { mostOut, out, log } = this.world;
    return { states: tally(hosts.map(({ state }) => state)), mostOut, stillOut: [...out.keys()], log };
  }

  async #call(call: Call) {
    const { world } = this;
    await pause((call.startAfterS ?? 0) * 1000);
    if (!this.#operators.has(call.by))
      this.#operators.set(call.by, new Operator(world, this.story, this.folder));
    world.note(
      `${call.by} begins ${call.verb} of ${call.hosts ?? 'all'} with ${JSON.stringify(call.config)}`,
    );
    const hosts = (await this.#operators.get(call.by)!.call(call))?.hosts;
    if (!hosts) return [];
    const endings = hosts.map(({ error, effect }) => [error?.code ?? 'ok', effect].join(' ').trim());
    world.note(`${call.by} ends ${call.verb}: ${JSON.stringify(tally(endings))}`);
    const crash = hosts.find(({ error }) => error?.code === 'INTERNAL')?.error;
    if (crash) world.fail(`${call.verb} crashed: ${crash.cause?.stack ?? crash.stack}`);
    return hosts;
  }

  async #cleanRun(call: Call) {
    const hosts = await this.#call(call);
    const failures = hosts.filter(({ ok }) => !ok).map(({ target, error }) => `${target}: ${error?.message}`);
    if (failures.length > 0)
      this.world.fail(`A clean ${call.verb} failed.\n${failures.slice(0, 5).join('\n')}`);
    return hosts;
  }

  async #scene({ calls, mishaps = [], restS = 0 }: Scene) {
    const { world } = this;
    const countdowns = new Set(mishaps.map((mishap) => ({ mishap, ...mishap.after })));
    world.onNodeOut = (name) => {
      this.#lastOut = name;
      for (const countdown of countdowns) countdown.nodesOut--;
    };
    world.onOperation = () => {
      for (const countdown of countdowns) {
        if (countdown.nodesOut > 0 || countdown.operations-- > 0) continue;
        countdowns.delete(countdown);
        this.#outages.push(this.#strike(countdown.mishap));
      }
    };
    await Promise.all(calls.map((call) => this.#call(call)));
    countdowns.clear();
    await pause(restS * 1000);
  }

  async #strike({ kind, of, forS }: Mishap) {
    const { world } = this;
    const operator = this.#operators.get(of);
    if (kind === 'kill' || kind === 'interrupt') {
      world.note(`${kind} ${of}`);
      if (kind === 'kill') this.#operators.delete(of);
      return operator?.[kind]();
    }
    const subject =
      { 'host unreachable': ` (${this.#lastOut})`, 'API cut off': ` (${of})` }[kind as string] ?? '';
    world.note(`${kind}${subject} for ${forS} s`);
    if (kind === 'host unreachable') return pause(forS * 1000).then(world.machine(this.#lastOut).loseSsh());
    const count = (change: number) => {
      if (kind !== 'API cut off')
        world.api.outages[kind === 'API down' ? 'everything' : 'leaseWrites'] += change;
      else if (operator) operator.client.apiOutages += change;
    };
    count(1);
    await pause(forS * 1000);
    count(-1);
    if (kind === 'API down') world.api.lastOutageEndedAt = Date.now();
  }
}

/** Joins all hosts, plays the scenes, and ends with a clean run. A failure tells the story and what happened last. */
export async function play(story: Story, payloadFolder: string) {
  startClock();
  const jitter = new Random(`jitter ${story.seed}`);
  const spy = jest.spyOn(Math, 'random').mockImplementation(() => jitter.fraction());
  const played = new Play(story, payloadFolder);
  try {
    return await runClock(Promise.race([played.world.failed, played.run()]));
  } catch (cause) {
    const events = played.world.log.slice(-logLinesShown);
    const lines = [(cause as Error).message, `Seed ${story.seed}: ${JSON.stringify(story)}`, ...events];
    throw new Error(lines.join('\n'), { cause });
  } finally {
    spy.mockRestore();
    stopClock();
  }
}
