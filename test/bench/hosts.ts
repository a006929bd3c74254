import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { openPayload, payloadOrigins } from '@winnode/payload';
import { timeBootstrap } from './bootstrap.js';
import { growPayload } from './payloads.js';
import { withLab, type BenchHost, type BenchLab } from './processes.js';
import { against, medianOfEach, type Scenario } from './scenario.js';

/** Ten payloads take this long to cross the link, and ten hosts on one machine this long to download and unpack. */
const [sendingSeconds, downloadingSeconds] = [90, 35];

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
    const flags = ['--hosts', `${runs * 11 + 10}`, '--timings', 'field', '--mbit', '100', '--rtt', '20'];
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
      // Each group gets its files while the others wait. The single hosts go last, and join with the machine to themselves.
      const startOf = (group: number): number => sendingSeconds + group * downloadingSeconds;
      const [sent, ...samples] = await Promise.all([
        measure(0, 10, []),
        ...Array.from({ length: runs }, async (_, run) => {
          const [ten, one] = await Promise.all([
            measure(startOf(run), 10, download),
            measure(startOf(runs) + run * 8, 1, download),
          ]);
          return { ten: ten.seconds, one: one.seconds, megabytes: ten.megabytes };
        }),
      ]);
      const { ten, one, megabytes } = medianOfEach(context, samples);
      context.log(`megabytes without --download-on-host: ${sent.megabytes.toFixed(1)}`);
      return [
        against('10 fresh hosts at 100 Mbit/s, --download-on-host', ten, 'one host', one, 1.2),
        { work: "Over the user's link for each of them", unit: 'MB', winnode: megabytes, limit: 2 },
        against(
          '10 fresh hosts, all sent over SSH (one run)',
          sent.seconds,
          'one host that downloads',
          one,
          1.5,
        ),
      ];
    });
  },
};
