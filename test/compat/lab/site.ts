// One host and a cluster, with settings that make winnode write every stored format.
import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startLab } from '../../lab/index.js';
import { makeImageArchive, makePayload } from '../../lab/programs/index.js';
import { isolatedEnv, start } from '../../support/winnode.js';
import { trustedCaFile } from '../fixtures.js';

export const versions = { old: 'v1.34.1', next: 'v1.34.2' };

/** `lockedBy` is the build that writes the payloads' locks. */
export async function startSite(profile, lockedBy: string) {
  // However slow the machine, a stopped kubelet's Node stays Ready, so `status` gives the same reasons.
  const lab = await startLab({ hosts: 1, cluster: profile, nodeGraceSeconds: 3600 });
  const [host] = lab.hosts;

  async function run(bin: string, ...args: string[]) {
    const { finished } = start(process.execPath, [bin, ...args, '--json'], isolatedEnv(lab));
    const { code, stdout, stderr } = await finished;
    if (!stdout) throw new Error(`winnode ${args.join(' ')} printed no JSON:\n${stderr}`);
    return { exitCode: code, json: JSON.parse(stdout) };
  }

  async function mustRun(bin: string, ...args: string[]) {
    const { exitCode, json } = await run(bin, ...args);
    if (exitCode !== 0) throw new Error(`winnode ${args.join(' ')} failed: ${JSON.stringify(json)}`);
    return json;
  }

  /** Gives the flags that name a config with this version's payload. */
  async function configure(kubernetesVersion: string): Promise<string[]> {
    const payload = await makePayload(join(lab.dir, kubernetesVersion), { profile, kubernetesVersion });
    mkdirSync(join(payload, 'images'));
    writeFileSync(join(payload, 'images', 'app.tar'), makeImageArchive('example.com/app:1'));
    await mustRun(lockedBy, 'payload', 'lock', payload);
    const config = {
      version: 1,
      kubeconfig: lab.kubeconfig,
      payload,
      ssh: { identity: lab.identity, knownHosts: lab.knownHosts },
      trustedCas: ['trusted-ca.crt'],
      labels: { team: 'a', 'node-role.kubernetes.io/windows': '' },
      hosts: [host.target],
    };
    writeFileSync(`${payload}.yaml`, JSON.stringify(config));
    return ['-c', `${payload}.yaml`];
  }

  try {
    copyFileSync(trustedCaFile, join(lab.dir, 'trusted-ca.crt'));
    const [old, next] = [await configure(versions.old), await configure(versions.next)];
    const payload = join(lab.dir, versions.old);
    const rendered = join(lab.dir, 'rendered');

    async function render(bin: string) {
      const facts = join(lab.dir, 'facts.json');
      const login = ['-i', lab.identity, '--known-hosts', lab.knownHosts];
      writeFileSync(facts, JSON.stringify(await mustRun(bin, 'connect', host.target, ...login)));
      const inputs = ['--facts', facts, '--payload', payload, '--kubeconfig', lab.kubeconfig];
      return run(bin, 'render', ...old, ...inputs, '-o', rendered);
    }

    return { lab, host, old, next, payload, rendered, run, mustRun, render };
  } catch (error) {
    await lab.stop();
    throw error;
  }
}
