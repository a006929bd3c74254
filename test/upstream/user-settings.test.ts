// A user's proxy password, mirror rules and inventory, through whole commands on one joined host.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { loggedParameters } from '../lab/standins/events.js';
import { endings, inService, kubeletStarts, useFleet } from '../safety/fleet.js';

// Nothing on a node uses plain HTTP, so this proxy is never dialled.
const proxyWith = (password) => ({ proxy: { httpProxy: `http://me:${password}@proxy.test:3128` } });
const fleet = useFleet({ hosts: 1 }, proxyWith('first-sesame'));
const timeoutMs = 600_000;

describe("a proxy's password", () => {
  const recordPath = () => fleet.hosts[0].localPath('C:\\k\\winnode.json');
  const passwordsIn = (text) => [...new Set(text.match(/\w+-sesame/g))];
  const inRegistry = () => passwordsIn(JSON.stringify(fleet.hosts[0].snapshot().registry));
  const bad = () => ({ ...proxyWith('second-sesame'), payload: fleet.payload.neverReady });

  async function expectRollback() {
    const result = await fleet.run('upgrade', fleet.hosts, bad(), '--ready-timeout', '15s');
    expect(endings(result)).toEqual([['UPGRADE_ROLLED_BACK', 'rolled-back']]);
    expect(await fleet.conditions()).toEqual([inService()]);
    expect(inRegistry()).toEqual(['first-sesame']);
  }

  test(
    'is in no file, and neither a label nor its own change leaves a trace of it',
    async () => {
      const [host] = fleet.hosts;
      const files = readdirSync(host.localPath('C:\\'), { recursive: true, withFileTypes: true });
      const holders = files.filter(
        (file) => file.isFile() && readFileSync(join(file.parentPath, file.name)).includes('first-sesame'),
      );
      expect([holders.map(({ name }) => name), inRegistry()]).toEqual([[], ['first-sesame']]);

      const starts = kubeletStarts(host);
      expect((await fleet.run('bootstrap', [host], { labels: { team: 'a' } })).outcome).toBe('ok');
      expect(kubeletStarts(host)).toBe(starts);
      expect((await fleet.run('bootstrap', [host], proxyWith('second-sesame'))).outcome).toBe('ok');
      expect(inRegistry()).toEqual(['second-sesame']);
    },
    timeoutMs,
  );

  test(
    'is restored by a rollback, even after the run that replaced it was killed',
    async () => {
      const [host] = fleet.hosts;
      host.setFault('module-logging');
      fleet.afterTest(() => host.setFault('module-logging', false));
      const { child, finished } = fleet.start('upgrade', fleet.hosts, bad());
      fleet.hostHooks.push(() => void (inRegistry().includes('second-sesame') && child.kill('SIGKILL')));
      expect((await finished).outcome).toContain('NO_OUTPUT');
      await expectRollback();
      const log = loggedParameters(host.machine).join('\n');
      expect([log.includes('Test-Path'), passwordsIn(log)]).toEqual([true, []]);
    },
    timeoutMs,
  );

  test(
    'is restored from a record of version 1, which holds it',
    async () => {
      const record = JSON.parse(readFileSync(recordPath(), 'utf8').replaceAll('[redacted]', 'first-sesame'));
      writeFileSync(recordPath(), JSON.stringify({ ...record, version: 1 }));
      await expectRollback();
    },
    timeoutMs,
  );
});

test(
  'preflight tells of each setting that the node will not follow',
  async () => {
    const { code, hosts } = await fleet.run('preflight', fleet.hosts, {
      kubelet: { maxPod: 80 },
      registries: [
        { source: 'registry.test/openshift4', mirrors: ['m.test/ocp4'], neverContactSource: true },
      ],
      pullSecret: { content: '{"auths": {}, "credHelpers": {"m.test": "gcloud"}}' },
    });
    expect([code, hosts[0].warnings.join('\n')]).toEqual([
      0,
      expect.stringMatching(
        /m.test is kept by[^]*Write maxPods[^]*skips those of[^]*nothing from registry.test/,
      ),
    ]);
  },
  timeoutMs,
);

test(
  "a command picks a host by an Ansible inventory's name for it, and the config's entry still applies",
  async () => {
    const [host] = fleet.hosts;
    const inventory = join(fleet.lab.dir, 'hosts.ini');
    const login = `ansible_host=127.0.0.1 ansible_port=${host.port} ansible_user=Administrator`;
    // This alias is no host name, so it could never be dialled by mistake.
    writeFileSync(inventory, `[linux]\ncontrol ansible_connection=local\n[windows]\nvm~1 ${login}\n`);
    const config = fleet.config({ hosts: [{ target: 'vm~1', labels: { team: 'a' } }] });
    const { hosts, stderr } = await fleet.spawn(['status', 'vm~1', '--inventory', inventory, '-c', config])
      .finished;
    expect(hosts).toMatchObject([
      {
        target: host.target,
        state: 'Drifted',
        reasons: expect.arrayContaining([expect.stringContaining('team')]),
      },
    ]);
    expect(stderr).toContain('left out: control.');
  },
  timeoutMs,
);
