import { join } from 'node:path';
import { startLab } from '../lab/index.js';
import { makePayload } from '../lab/programs/index.js';
import { timingPresets } from '../lab/timings.js';
import { watchCordon } from '../support/cordon-window.js';
import { growPayload } from './payloads.js';
import { timeWinnode } from './processes.js';
import { medianOfEach, type Scenario } from './scenario.js';

// The kubelet's Stop Pending and Start Pending. All else, PowerShell's starts included, is winnode's cost.
const forcedSeconds = (2 * timingPresets.field.servicePending) / 1000;

export const upgradeScenario: Scenario = {
  name: 'upgrade',
  summary: 'A full-size kubelet upgrade of an empty node, with field timings at 100 Mbit/s and 20 ms',
  async run(context) {
    const { folder, runs, scale } = context;
    const dir = join(folder, 'lab');
    const lab = await startLab({ dir, hosts: 1, cluster: 'kubeadm', timings: 'field', mbit: 100, rtt: 20 });
    const host = lab.hosts[0]!;

    async function moveTo(verb: 'bootstrap' | 'upgrade', patch: number): Promise<void> {
      const kubernetesVersion = `v1.34.${patch}`;
      const payload = await makePayload(join(folder, 'payload'), { profile: 'kubeadm', kubernetesVersion });
      await growPayload(payload, scale);
      const flags = ['--payload', payload, '--cache-dir', join(folder, 'cache'), '--json'];
      const { stdout } = await timeWinnode([verb, '-c', lab.config, ...flags]);
      const [node] = (JSON.parse(stdout) as { hosts: { ready: boolean; kubeletVersion: string }[] }).hosts;
      if (!node?.ready || node.kubeletVersion !== kubernetesVersion)
        throw new Error(`The node is not Ready with ${kubernetesVersion}:\n${stdout}`);
    }

    try {
      // The join is not measured, so it need not wait for the feature and a reboot.
      host.features.set('Containers', 'Installed');
      await moveTo('bootstrap', 1);
      const samples = [];
      for (let run = 1; run <= runs; run++) {
        const cordon = watchCordon(host);
        lab.cluster!.intercept(cordon.onWrite);
        // Kubelets of any patch version fit the control plane.
        await moveTo('upgrade', 1 + run);
        const { seconds, execs, payloadBytes } = cordon.window();
        samples.push({ beyond: seconds - forcedSeconds, execs, payloadBytes });
      }
      const { beyond, execs, payloadBytes } = medianOfEach(context, samples);
      const work = `Kubelet upgrade: an empty node is out, beyond ${forcedSeconds} s of forced waits`;
      return [
        { work, unit: 's', winnode: beyond, limit: 3 },
        { work: 'Execs while it is out', unit: 'execs', winnode: execs, limit: 3 },
        { work: 'Payload sent while it is out', unit: 'bytes', winnode: payloadBytes, limit: 0 },
      ];
    } finally {
      await lab.stop();
    }
  },
};
