import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { timingPresets } from '../lab/timings.js';
import { growPayload } from './payloads.js';
import { timeWinnode, withLab, type BenchHost, type BenchLab, type Usage } from './processes.js';
import { against, medianOfEach, type BenchContext, type Scenario } from './scenario.js';

const { featureInstall, rebootAnswering, rebootDown } = timingPresets.field;
const forcedSeconds = (featureInstall + rebootAnswering + rebootDown) / 1000;

interface Entry {
  time: number;
  event: string;
  path?: string;
  bytes?: number;
}

function readJournal({ journal }: BenchHost): Entry[] {
  const lines = readFileSync(journal, 'utf8').split('\n').slice(0, -1);
  return lines.map((line) => JSON.parse(line) as Entry);
}

function execsIn(entries: Entry[]): Entry[] {
  return entries.filter(({ event }) => event === 'exec');
}

/** All that was uploaded, but for the scripts and requests, which are named by their hash. */
function payloadBytesIn(entries: Entry[]): number {
  return entries
    .filter(({ event, path = '' }) => event === 'write' && !/[0-9a-f]{64}\.(?:ps1|json)$/.test(path))
    .reduce((sum, { bytes = 0 }) => sum + bytes, 0);
}

/** Each run has a cache of its own, so it starts cold. Every host must end up Ready. */
export async function timeBootstrap(
  { folder, log }: BenchContext,
  lab: BenchLab,
  hosts: BenchHost[],
  flags: string[] = [],
): Promise<Usage> {
  const targets = hosts.map(({ target }) => target);
  const cache = ['--cache-dir', join(folder, 'cache', hosts[0]!.nodeName)];
  const startedAt = Date.now();
  const usage = await timeWinnode(['bootstrap', ...targets, '-c', lab.config, '--json', ...cache, ...flags]);
  const journals = hosts.map((host) => readJournal(host).filter(({ time }) => time >= startedAt));
  const [last] = journals.toSorted((first, second) => second.at(-1)!.time - first.at(-1)!.time);
  log(`last of ${hosts.length}: ${timelineOf(last!, startedAt)}, end ${usage.seconds.toFixed(1)}`);
  const ready = (JSON.parse(usage.stdout) as { hosts: { ready: boolean }[] }).hosts.filter(
    (host) => host.ready,
  );
  if (ready.length !== hosts.length) throw new Error(`Not every host is Ready:\n${usage.stdout}`);
  return usage;
}

/** Where a run's time went: the second at which each thing began on the host. */
function timelineOf(entries: Entry[], startedAt: number): string {
  return entries
    .filter(({ event }) => ['login', 'exec', 'reboot', 'down', 'up'].includes(event))
    .map(({ event, time }) => `${event} ${((time - startedAt) / 1000).toFixed(1)}`)
    .join(', ');
}

async function measureOneHost(
  context: BenchContext,
  lab: BenchLab,
  host: BenchHost,
): Promise<Record<'seconds' | 'execs' | 'resumed' | `${'again' | 'status'}${'Execs' | 'Bytes'}`, number>> {
  const { seconds } = await timeBootstrap(context, lab, [host]);
  const fresh = readJournal(host);
  const asked = fresh.findIndex(({ event }) => event === 'reboot');
  const up = fresh.findLastIndex(({ event }) => event === 'up');
  // The first exec only asks whether the reboot is over. The second is work.
  const [, work] = execsIn(fresh.slice(up));
  await timeBootstrap(context, lab, [host]);
  const again = readJournal(host).slice(fresh.length);
  await timeWinnode(['status', host.target, '-c', lab.config]);
  const status = readJournal(host).slice(fresh.length + again.length);
  return {
    seconds,
    execs: execsIn(fresh).length - execsIn(fresh.slice(asked, up)).length,
    resumed: (work!.time - fresh[up]!.time) / 1000,
    againExecs: execsIn(again).length,
    againBytes: payloadBytesIn(again),
    statusExecs: execsIn(status).length,
    statusBytes: payloadBytesIn(status),
  };
}

const oneHost: Scenario = {
  name: 'bootstrap',
  summary: 'A fresh host with field timings at 100 Mbit/s and 20 ms, then the finished host again',
  run(context) {
    const flags = ['--hosts', `${context.runs}`, '--timings', 'field', '--mbit', '100', '--rtt', '20'];
    return withLab(context.folder, flags, async (lab) => {
      await growPayload(lab.payload, context.scale);
      // A run mostly waits, so the next starts once its files are across. An overlap could only slow them.
      const runs = lab.hosts.map(async (host, index) => {
        await setTimeout(index * 30_000);
        return measureOneHost(context, lab, host);
      });
      const found = medianOfEach(context, await Promise.all(runs));
      return [
        {
          work: 'Fresh bootstrap, polls for the reboot aside',
          unit: 'execs',
          winnode: found.execs,
          limit: 7,
        },
        { work: 'Bootstrap of a finished host', unit: 'execs', winnode: found.againExecs, limit: 1 },
        { work: 'Payload that it sends', unit: 'bytes', winnode: found.againBytes, limit: 0 },
        { work: 'Status of a finished host', unit: 'execs', winnode: found.statusExecs, limit: 1 },
        { work: 'Payload that it sends', unit: 'bytes', winnode: found.statusBytes, limit: 0 },
        against('Fresh bootstrap at 100 Mbit/s, 20 ms', found.seconds, 'forced waits', forcedSeconds, 1.06),
        { work: 'From sshd being back to work going on', unit: 's', winnode: found.resumed, limit: 3 },
      ];
    });
  },
};

const hundredHosts: Scenario = {
  name: 'hosts-100',
  summary: '100 fresh hosts with a small payload and --parallel 20: memory, and CPU time against 10 hosts',
  async run(context) {
    const few = Math.ceil(10 * context.scale);
    const flags = ['--parallel', '20'];
    const samples = [];
    for (let run = 0; run < context.runs; run++) {
      const sample = await withLab(context.folder, ['--hosts', `${few * 11}`], async (lab) => {
        const small = await timeBootstrap(context, lab, lab.hosts.slice(0, few), flags);
        const large = await timeBootstrap(context, lab, lab.hosts.slice(few), flags);
        const { seconds, cpuSeconds: manyCpu, peakMegabytes: megabytes } = large;
        return { seconds, megabytes, manyCpu, fewCpu: small.cpuSeconds };
      });
      samples.push(sample);
    }
    const { megabytes, manyCpu, fewCpu } = medianOfEach(context, samples);
    return [
      { work: `Peak memory while ${few * 10} hosts all join`, unit: 'MB', winnode: megabytes, limit: 500 },
      against(`CPU time for ${few * 10} hosts`, manyCpu, `${few} hosts`, fewCpu, 10),
    ];
  },
};

export const bootstrapScenarios = [oneHost, hundredHosts];
