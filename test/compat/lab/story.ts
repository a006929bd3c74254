// One node's whole life, with every verb. The recording and the test both run it.
import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { waitFor } from '../../lab/cluster/index.js';
import { normalise } from './normalise.js';
import { startSite } from './site.js';

export const goldenFile = (profile) => fileURLToPath(new URL(`../golden/${profile}.json`, import.meta.url));

/** Gives each scene's exit code and JSON, by name. */
export async function runStory(profile, bin: string) {
  const { lab, host, old, next, run, render } = await startSite(profile, bin);
  const scenes = {};
  const scene = async (name: string, ...args: string[]) => (scenes[name] = await run(bin, ...args));
  try {
    await scene('preflight', 'preflight', ...old);
    await scene('status NotJoined', 'status', ...old);
    scenes['render'] = await render(bin);
    await scene('bootstrap dry run', 'bootstrap', ...old, '--dry-run');
    await scene('bootstrap', 'bootstrap', ...old);
    await scene('bootstrap repeated', 'bootstrap', ...old);
    await scene('status Done', 'status', ...old);

    appendFileSync(host.localPath('C:\\k\\kubelet.conf'), '# edited on the host\n');
    await scene('status Drifted', 'status', ...old);
    await scene('repair of a file, dry run', 'bootstrap', ...old, '--dry-run');
    await scene('repair of a file', 'bootstrap', ...old);

    // Windows stops only a service on which no other depends.
    const service = profile === 'kubeadm' ? 'kubelet' : 'kube-proxy';
    await host.services.sc('stop', service);
    await waitFor(`${service} to stop`, () => host.services.get(service).state === 'Stopped');
    await scene('status Degraded', 'status', ...old);
    await scene('repair of a service', 'bootstrap', ...old);

    await host.setOnline(false);
    await scene('status Unreachable', 'status', ...old, '--connect-timeout', '2s');
    await host.setOnline(true);

    await scene('upgrade dry run', 'upgrade', ...next, '--dry-run');
    await scene('upgrade', 'upgrade', ...next);

    const script = join(lab.dir, 'patch.ps1');
    writeFileSync(script, "Write-Output 'patched'\n");
    await scene('maintain dry run', 'maintain', ...next, '--run', script, '--dry-run');
    await scene('maintain', 'maintain', ...next, '--run', script);
    await scene('gather', 'gather', ...next, '-o', join(lab.dir, 'bundle.tar.gz'));

    await scene('reset dry run', 'reset', ...next, '--dry-run');
    await scene('reset', 'reset', ...next, '--yes');
    await scene('reset repeated', 'reset', ...next, '--yes');
    return normalise(scenes, lab.dir);
  } finally {
    await lab.stop();
  }
}
