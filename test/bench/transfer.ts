import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expectSameFiles, writeGoPayload, writeRandomFile, writeSmallFiles } from './payloads.js';
import { gzipBeforehand, timeSftp, timeWmcoBaseline } from './peers.js';
import { timeWinnode, withLab, type BenchLab, type Usage } from './processes.js';
import { startCuttingRelay } from './relay.js';
import { against, medians, type BenchContext, type Scenario } from './scenario.js';

interface Course {
  lab: BenchLab;
  /** Lets a contender copy the source into a new folder of C:, checks the copy and removes it. */
  copy<Result>(contender: (folderName: string) => Promise<Result>): Promise<Result>;
  winnode(options?: { cold?: boolean; target?: string }): Promise<Usage>;
}

function onCourse<Outcome>(
  context: BenchContext,
  source: string,
  link: string[],
  work: (course: Course) => Promise<Outcome>,
): Promise<Outcome> {
  return withLab(context.folder, ['--cluster', 'none', ...link], (lab) => {
    const host = lab.hosts[0]!;
    const cache = join(context.folder, 'cache');
    let copies = 0;
    const copy: Course['copy'] = async (contender) => {
      const folderName = `copy${++copies}`;
      const result = await contender(folderName);
      await expectSameFiles(source, join(host.drive, folderName));
      await rm(join(host.drive, folderName), { recursive: true });
      return result;
    };
    const winnode: Course['winnode'] = async ({ cold = false, target = host.target } = {}) => {
      if (cold) await rm(cache, { recursive: true, force: true });
      const login = ['-F', 'none', '-i', lab.identity, '--known-hosts', lab.knownHosts];
      const usage = await copy((name) =>
        timeWinnode(['transfer', target, source, '--to', `C:\\${name}`, '--cache-dir', cache, ...login]),
      );
      context.log(
        `winnode used ${usage.cpuSeconds.toFixed(2)} s of CPU and ${usage.peakMegabytes.toFixed(0)} MB`,
      );
      return usage;
    };
    return work({ lab, copy, winnode });
  });
}

const slowFlags = ['--mbit', '100', '--rtt', '20'];
const fastFlags = ['--mbit', '1000', '--rtt', '20'];

const slowLink: Scenario = {
  name: 'transfer-100',
  summary: 'Go programs at 100 Mbit/s and 20 ms, against sftp, sftp -C and the WMCO baseline',
  async run(context) {
    const source = await writeGoPayload(join(context.folder, 'payload'), context.scale);
    const archives = await gzipBeforehand(source);
    return onCourse(context, source, slowFlags, async ({ lab, copy, winnode }) => {
      const { cold, cached, sftp, compressed, wmco } = await medians(context, {
        cold: async () => (await winnode({ cold: true })).seconds,
        cached: async () => (await winnode()).seconds,
        sftp: () => copy((name) => timeSftp(lab, source, name)),
        compressed: () => copy((name) => timeSftp(lab, source, name, ['-C'])),
        wmco: () => copy((name) => timeWmcoBaseline(lab, archives, name)),
      });
      const work = 'Transfer at 100 Mbit/s, 20 ms';
      return [
        against(`${work}, cached`, cached, 'sftp', sftp, 0.34),
        against(`${work}, cold cache`, cold, 'sftp', sftp, 0.34),
        against(`${work}, cached`, cached, 'sftp -C', compressed, 0.8),
        against(`${work}, cached`, cached, 'WMCO baseline', wmco, 0.17),
      ];
    });
  },
};

const fastLink: Scenario = {
  name: 'transfer-1000',
  summary: 'Go programs at 1 Gbit/s and 20 ms, against sftp',
  async run(context) {
    const source = await writeGoPayload(join(context.folder, 'payload'), context.scale);
    // On the fast link a cold run sends much of the payload plain, and so would not fill the cache.
    await onCourse(context, source, slowFlags, ({ winnode }) => winnode({ cold: true }));
    return onCourse(context, source, fastFlags, async ({ lab, copy, winnode }) => {
      // The lab's first exec also waits for pwsh to start.
      await winnode();
      const { cached, sftp } = await medians(context, {
        cached: async () => (await winnode()).seconds,
        sftp: () => copy((name) => timeSftp(lab, source, name)),
      });
      return [against('Transfer at 1 Gbit/s, 20 ms, cached', cached, 'sftp', sftp, 0.7)];
    });
  },
};

const smallFiles: Scenario = {
  name: 'small-files',
  summary: '500 small files at 20 ms, against sftp -r',
  async run(context) {
    const count = Math.ceil(500 * context.scale);
    const source = await writeSmallFiles(join(context.folder, 'payload'), count);
    return onCourse(context, source, ['--rtt', '20'], async ({ lab, copy, winnode }) => {
      const { ours, sftp } = await medians(context, {
        ours: async () => (await winnode({ cold: true })).seconds,
        sftp: () => copy((name) => timeSftp(lab, source, name)),
      });
      return [against(`${count} small files at 20 ms`, ours, 'sftp -r', sftp, 0.25)];
    });
  },
};

const cutLink: Scenario = {
  name: 'cut-link',
  summary: 'Bytes on the wire when the link is cut at 90% of a file that will not compress',
  async run(context) {
    const bytes = 200e6 * context.scale;
    const source = await writeRandomFile(join(context.folder, 'payload'), bytes);
    return onCourse(context, source, fastFlags, async ({ lab, winnode }) => {
      const [login, port] = lab.hosts[0]!.target.split(':');
      const { megabytes } = await medians(context, {
        async megabytes() {
          const relay = await startCuttingRelay(Number(port), bytes * 0.9);
          try {
            await winnode({ target: `${login}:${relay.port}` });
            if (relay.cuts() !== 1) throw new Error('The link was never cut.');
            return relay.sentBytes() / 1e6;
          } finally {
            await relay.stop();
          }
        },
      });
      const peer = { name: 'its size', value: bytes / 1e6 };
      return [
        {
          work: 'Sent for a file whose link is cut at 90%',
          unit: 'MB',
          winnode: megabytes,
          peer,
          limit: 1.15,
        },
      ];
    });
  },
};

const memory: Scenario = {
  name: 'memory',
  summary: 'Peak memory while sending a 2 GB file',
  async run(context) {
    const gigabytes = 2 * context.scale;
    const source = await writeRandomFile(join(context.folder, 'payload'), gigabytes * 2 ** 30);
    return onCourse(context, source, [], async ({ winnode }) => {
      const { peak } = await medians(context, {
        peak: async () => (await winnode({ cold: true })).peakMegabytes,
      });
      return [{ work: `Peak memory for a ${gigabytes} GB file`, unit: 'MB', winnode: peak, limit: 250 }];
    });
  },
};

export const transferScenarios = [slowLink, fastLink, smallFiles, cutLink, memory];
