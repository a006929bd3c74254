import { existsSync, readdirSync } from 'node:fs';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from '@jest/globals';
import { startLab } from '../lab/index.js';
import { rebuildHost } from '../support/arrange.js';
import { journalOf, mintedTokens, nodeOf, winnodeJson } from '../support/winnode.js';

let lab;
beforeAll(async () => {
  lab = await startLab({ hosts: 2, cluster: 'kubeadm', shell: 'powershell', faults: ['long-host-name'] });
});
afterAll(() => lab?.stop());

const bootstrap = (host, ...flags) =>
  winnodeJson(lab, ['bootstrap', host.target, '-c', lab.config, ...flags]);

async function expectCleanJoin(host) {
  const temporary = /\.winnode-|\.winnode\\(?!\w+\.ps1$)|lease\.json|bootstrap-kubeconfig/;
  expect(Object.keys(host.snapshot().files).filter((path) => temporary.test(path))).toEqual([]);
  expect([(await nodeOf(lab, host.nodeName)).ready, await mintedTokens(lab)]).toEqual([true, []]);
}

test('one run gets past every fault that can be survived, all at once', async () => {
  const [host] = lab.hosts;
  const faults = [
    ...['german', 'old-openssh', 'doubled-clixml', 'progress-access-denied', 'clock-jump', 'missing-boot-id'],
    ...['late-key', 'reset-on-close', 'reset-mid-upload', 'drop-mid-exec'],
    ...['antivirus', 'corrupt-upload', 'premade-install-folder'],
    ...['second-reboot', 'shutdown-in-progress', 'mute-during-shutdown', 'reboot-drops-reply', 'sshd-manual'],
    ...['marked-for-deletion', 'database-locked', 'lingering-process'],
  ];
  for (const name of faults) host.setFault(name);
  // The API server goes away as it makes the token, and throttles once the token is to be deleted.
  const outages = new Map([
    ['after POST', () => lab.cluster.setDown(3000)],
    ['before DELETE', () => lab.cluster.setThrottled(3000)],
  ]);
  lab.cluster.intercept(({ phase, method, path, reset }) => {
    const begin = path.includes('/secrets') && outages.get(`${phase} ${method}`);
    if (!begin) return;
    outages.delete(`${phase} ${method}`);
    begin();
    reset();
  });

  const result = await bootstrap(host);
  lab.cluster.intercept(undefined);
  expect(result).toMatchObject({
    outcome: 'ok',
    hosts: [{ nodeName: 'windows-worker-node-1', ready: true }],
  });
  expect([outages.size, host.entries('up').length]).toEqual([0, 2]);
  for (const folder of ['C:\\k', 'C:\\opt\\cni\\bin'])
    expect([folder, host.acls.ordinaryUserAccess(folder).write]).toEqual([folder, false]);
  await expectCleanJoin(host);
}, 400_000);

describe('a fault that cannot be survived is named', () => {
  beforeEach(() => rebuildHost(lab, lab.hosts[1]));

  async function bootstrapUnder(fault, ...flags) {
    const host = lab.hosts[1];
    host.setFault(fault);
    try {
      return await journalOf(host, () => bootstrap(host, ...flags));
    } finally {
      host.setFault(fault, false);
    }
  }

  test.each([
    ['closed-handshake', ['--connect-timeout', '3s'], 3, /^HANDSHAKE_CLOSED/],
    ['silent-link', ['--connect-timeout', '2s'], 3, /^CONNECT_TIMEOUT/],
    ['utf16-authorized-keys', ['--login-wait', '0'], 4, /^LOGIN_REFUSED[^]*administrators_authorized_keys/],
    ['noisy-profile', [], 1, /^SFTP_SPOILED[^]*profile/],
    ['not-administrator', [], 1, /^PREFLIGHT_FAILED[^]*is not an administrator/],
    ['constrained-language', [], 1, /^PREFLIGHT_FAILED[^]*ConstrainedLanguage/],
    ['disk-full', [], 1, /^PREFLIGHT_FAILED[^]*free/],
    ['junction-install-folder', [], 1, /C:\\k is a (?:junction|link)/],
  ])('%s, before anything changes', async (fault, flags, code, message) => {
    const { result, writes, sc, reboots } = await bootstrapUnder(fault, ...flags);
    expect(`${result.outcome} ${result.error?.hint}`).toMatch(message);
    expect([result.code, result.changed, writes, sc, reboots]).toEqual([code, false, [], [], 0]);
    const usersFolder = lab.hosts[1].localPath('C:\\k');
    expect(existsSync(usersFolder) ? readdirSync(usersFolder) : []).toEqual([]);
  });

  test('a full disk, a host that never returns and a service that dies, and once they are mended the same command finishes', async () => {
    const host = lab.hosts[1];
    const endOf = ({ result, reboots }) => [result.code, result.error.code, result.error.step, reboots];

    expect(endOf(await bootstrapUnder('disk-full', '--skip', 'disk'))).toEqual([
      1,
      'DISK_FULL',
      'copy files',
      0,
    ]);
    expect(Object.keys(host.snapshot().files).filter((path) => /kubelet\.exe|\.part$/.test(path))).toEqual(
      [],
    );

    expect(endOf(await bootstrapUnder('never-returns', '--timeout', '40s'))).toEqual([
      3,
      'HOST_DID_NOT_RETURN',
      'reboot',
      1,
    ]);

    const { result: died } = await bootstrapUnder('service-dies');
    expect([died.code, died.outcome]).toEqual([
      1,
      expect.stringMatching(/^SERVICE_START_FAILED[^]*containerd/),
    ]);
    expect(died.error.hint).toContain('winnode gather');
    expect(await mintedTokens(lab)).toEqual([]);

    const { result, reboots } = await journalOf(host, () => bootstrap(host));
    expect([result.outcome, reboots]).toEqual(['ok', 0]);
    await expectCleanJoin(host);
  }, 500_000);
});
