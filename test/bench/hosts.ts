import { setTimeout } from 'node:timers/promises';
import { timeBootstrap } from './bootstrap.js';
import { growPayload } from './payloads.js';
import { withLab } from './processes.js';
import { against, medianOfEach, type Scenario } from './scenario.js';

export const tenHostsScenario: Scenario = {
  name: 'hosts-10',
  summary: '10 fresh hosts against one, with field timings and no link limit',
  run(context) {
    const { runs } = context;
    return withLab(context.folder, ['--hosts', `${runs * 11}`, '--timings', 'field'], async (lab) => {
      await growPayload(lab.payload, context.scale);
      const timeAfter = async (seconds: number, first: number, count: number): Promise<number> => {
        await setTimeout(seconds * 1000);
        return (await timeBootstrap(context, lab, lab.hosts.slice(first, first + count))).seconds;
      };
      // Each group copies while the others wait. The single hosts go last, and join with the machine to themselves.
      const samples = Array.from({ length: runs }, async (_, run) => {
        const [ten, one] = await Promise.all([
          timeAfter(run * 40, run * 11, 10),
          timeAfter(runs * 40 + run * 10, run * 11 + 10, 1),
        ]);
        return { ten, one };
      });
      const { ten, one } = medianOfEach(context, await Promise.all(samples));
      return [against('Fresh bootstrap of 10 hosts', ten, 'one host', one, 1.5)];
    });
  },
};
