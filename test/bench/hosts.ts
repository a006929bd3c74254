import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { openPayload, payloadOrigins } from '@winnode/payload';
import { timeBootstrap } from './bootstrap.js';
import { growPayload } from './payloads.js';
import { withLab, type BenchHost, type BenchLab } from './processes.js';
import { against, medianOfEach, type Scenario } from './scenario.js';

/**
 * Seconds from one start to the next. Ten hosts that are sent their files fill the link, so they go alone. The others
 * get theirs while earlier ones wait.
 */
const apart = { sending: 165, downloading: 70, single: 15 };

function linkMegabytes({ journal }: BenchHost): number {
  return Number(readFileSync(join(dirname(journal), 'link-bytes'), 'utf8')) / 1e6;
}

/** The lab's mirror packs an archive when it is first asked for it, as a real one has done long before. */
async function fillMirror({ payload, mirror }: BenchLab): Promise<void> {
  for (const { url } of payloadOrigins(await openPayload(payload), { mirror })) {
    const { ok } = await fetch(url, { method: 'HEAD' });
    if (!ok) throw new Error(`The lab's mirror lacks ${url.pathname}.`);
  }
}

export const tenHostsScenario: Scenario = {
  name: 'hosts-10',
  summary: '10 fresh hosts against one, with field timings on one link of 100 Mbit/s and 20 ms',
  run(context) {
    const { runs } = context;
    const flags = ['--hosts', `${runs * 22}`, '--timings', 'field', '--mbit', '100', '--rtt', '20'];
    return withLab(context.folder, flags, async (lab) => {
      await growPayload(lab.payload, context.scale);
      await fillMirror(lab);
      const unused = [...lab.hosts];
      const download = ['--download-on-host', '--mirror', lab.mirror];
      const measure = async (
        after: number,
        count: number,
        how: string[],
      ): Promise<{ seconds: number; megabytes: number }> => {
        const hosts = unused.splice(0, count);
        await setTimeout(after * 1000);
        const { seconds } = await timeBootstrap(context, lab, hosts, how);
        // The last connection's end has yet to cross the link.
        await setTimeout(1000);
        return { seconds, megabytes: Math.max(...hosts.map(linkMegabytes)) };
      };
      const downloadsStart = runs * apart.sending;
      const eachRun = <Result>(start: (run: number) => Promise<Result>[]): Promise<Result[][]> =>
        Promise.all(Array.from({ length: runs }, (_, run) => Promise.all(start(run))));
      const groups = await eachRun((run) => [
        measure(run * apart.sending, 10, []),
        measure(downloadsStart + run * apart.downloading, 10, download),
      ]);
      // A group that still joined would slow the single hosts, and so flatter the ratio.
      const singles = await eachRun((run) => [
        measure(2 * run * apart.single, 1, []),
        measure((2 * run + 1) * apart.single, 1, download),
      ]);
      const samples = groups.map(([tenSent, ten], run) => ({
        ...{ ten: ten!.seconds, one: singles[run]![1]!.seconds, megabytes: ten!.megabytes },
        ...{ tenSent: tenSent!.seconds, oneSent: singles[run]![0]!.seconds },
      }));
      const { ten, one, megabytes, tenSent, oneSent } = medianOfEach(context, samples);
      const work = '10 fresh hosts on one 100 Mbit/s link';
      return [
        against(`${work}, over SSH`, tenSent, 'one host', oneSent, 1.2),
        against(`${work}, --download-on-host`, ten, 'one host', one, 1.2),
        { work: 'Over that link for each of them', unit: 'MB', winnode: megabytes, limit: 2 },
      ];
    });
  },
};
