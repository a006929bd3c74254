import { expect, test } from '@jest/globals';
import { formatChecks, preflightChecks, preflightError, runChecks } from './index.js';

const gibibyte = 1024 ** 3;
const good = {
  facts: {
    os: { name: 'Windows Server 2022 Datacenter', build: 20348 },
    architecture: 'AMD64',
    user: 'admin',
    administrator: true,
    hostName: 'WIN-1',
    dnsSuffix: '',
    addresses: ['192.0.2.11'],
    systemUuid: 'ab-12',
    freeBytes: 40 * gibibyte,
    clockSkewMs: 900,
    primaryAddress: '192.0.2.10',
  },
  host: {
    listeners: [{ port: 10250, processId: 9, name: 'kubelet', path: 'c:\\K\\kubelet.exe' }],
    services: [{ name: 'kubelet', running: true, program: 'C:\\k\\kube-log-runner.exe', managed: true }],
    probe: { apiServer: 'https://api:6443', stage: 'done', socketError: '', message: '', proxyStatus: 0 },
    machine: {
      hasWmic: false,
      defenderRuns: true,
      staticAddresses: ['192.0.2.10'],
      keepsStaticAddress: true,
    },
    unread: {},
  },
  cluster: {
    version: 'v1.34.3',
    missingRights: [],
    windowsDaemonSets: [
      { name: 'calico-system/calico-node-windows', images: ['calico/node-windows'] },
      {
        name: 'kube-system/kube-proxy-windows',
        images: ['sigwindowstools/kube-proxy:v1.34.3-calico-hostprocess'],
      },
    ],
  },
  neighbours: { runsWmco: false, overlayNodes: [{ name: 'win-1', machineId: 'WIN-1' }] },
  nodeName: 'win-1',
  node: { systemUuid: 'AB-12', operatingSystem: 'windows', managedByWmco: false },
  installFolder: 'C:\\k',
  bytesNeeded: gibibyte,
  sshdStartType: 'auto',
  rebootPending: false,
  kubeletVersion: 'v1.31.0',
};
const within = (part, changes) => ({ [part]: { ...good[part], ...changes } });
const service = (changes) =>
  within('host', { services: [{ ...good.host.services[0], managed: false, ...changes }] });
const probe = (changes) => within('host', { probe: { ...good.host.probe, ...changes } });
const server2025 = within('facts', {
  os: { name: 'Windows Server 2025', build: 26100 },
});
const losesAddress = within('host', { machine: { ...good.host.machine, keepsStaticAddress: false } });
const notOk = (input, skip = []) =>
  runChecks(input, skip).flatMap(({ name, status }) => (status === 'ok' ? [] : [`${name} ${status}`]));

const cases = [
  ['windows-version error', within('facts', { os: { name: 'Windows Server 2016', build: 14393 } })],
  ['windows-version error', within('facts', { os: { name: 'Windows 10 Pro', build: 26100 } })],
  ['windows-version error', within('facts', { architecture: 'ARM64' })],
  ['windows-version warning', within('facts', { os: { name: 'Windows Server', build: 25398 } })],
  [
    'windows-version error',
    { ...server2025, kubeletVersion: 'v1.30.3', ...within('cluster', { version: 'v1.31.0' }) },
  ],
  ['administrator error', within('facts', { administrator: false })],
  ['language-mode error', { languageMode: 'ConstrainedLanguage' }],
  [
    'execution-policy error',
    {
      runsScriptFiles: true,
      ...within('host', { machine: { ...good.host.machine, executionPolicy: 'Restricted' } }),
    },
  ],
  ['disk error', within('facts', { freeBytes: gibibyte })],
  ['disk warning', within('facts', { freeBytes: 5 * gibibyte })],
  ['clock-skew error', within('facts', { clockSkewMs: -3_600_000 })],
  ['clock-skew warning', within('facts', { clockSkewMs: 90_000 })],
  ['sshd-start-type warning', { sshdStartType: 'demand' }],
  ['pending-reboot warning', { rebootPending: true }],
  ['static-address warning', { ...server2025, ...losesAddress }],
  [
    'ports error',
    within('host', { listeners: [{ port: 10250, processId: 4, name: 'x', path: 'C:\\k3s\\x.exe' }] }),
  ],
  ['ports warning', within('host', { unread: { listeners: 'Access is denied.' } })],
  ['foreign-kubelet error', service({})],
  ['foreign-kubelet error', service({ running: false, program: 'C:\\Program Files\\nssm\\nssm.exe' })],
  ['foreign-kubelet error', service({ name: 'windows-instance-config-daemon', running: false })],
  ['foreign-kubelet warning', service({ running: false })],
  ['node-name error', { nodeName: 'WIN_1' }],
  ['node-name error', { nodeName: 'a'.repeat(64) }],
  ['node-name error', within('node', { systemUuid: 'cd-34' })],
  ['node-name error', { ...within('node', { operatingSystem: 'linux' }), replace: true }],
  ['node-name error', within('node', { managedByWmco: true })],
  ['version-skew error', { kubeletVersion: 'v1.35.0' }],
  ['version-skew error', { kubeletVersion: 'v1.30.9' }],
  ['version-skew warning', within('cluster', { version: undefined })],
  [
    'network-plugin warning',
    within('cluster', { windowsDaemonSets: good.cluster.windowsDaemonSets.slice(1) }),
  ],
  [
    'kube-proxy warning',
    within('cluster', { windowsDaemonSets: good.cluster.windowsDaemonSets.slice(0, 1) }),
  ],
  ['rbac error', within('cluster', { missingRights: [{ verb: 'patch', resource: 'nodes' }] })],
  ['rbac warning', within('cluster', { missingRights: undefined })],
  ['api-server error', probe({ stage: 'connect', socketError: 'HostNotFound' })],
  ['api-server error', probe({ certificate: { issuedByCa: true, namesServer: false } })],
  ['api-server warning', probe({ stage: 'handshake' })],
  ['wmco warning', within('neighbours', { runsWmco: true })],
];

test('a good host passes, as does a rebuilt one that replaces its Node', () => {
  expect(notOk(good)).toEqual([]);
  expect(notOk({ ...good, ...within('node', { systemUuid: 'cd-34' }), replace: true })).toEqual([]);
  expect(preflightError(runChecks(good))).toBeUndefined();
});

test.each(cases)('%s (%#), with a fix, and it can be skipped', (expected, changes) => {
  const input = { ...good, ...changes };
  const [name] = expected.split(' ');
  expect(notOk(input)).toEqual([expected]);
  expect(runChecks(input).find((result) => result.name === name).fix).toMatch(/\w/);
  expect(notOk(input, [name.toUpperCase()])).toEqual([`${name} skipped`]);
});

test('every check has a case above in which it objects', () => {
  expect([...new Set(cases.map(([expected]) => expected.split(' ')[0]))]).toEqual(
    // That one only informs.
    preflightChecks.map(({ name }) => name).filter((name) => name !== 'defender'),
  );
});

test.each([
  ['v1.27.16', 'error'],
  ['v1.28.12', 'error'],
  ['v1.28.13', 'ok'],
  ['v1.29.7+4510e9c', 'error'],
  ['v1.29.8', 'ok'],
  ['1.30.4', 'ok'],
  ['v1.31.0', 'ok'],
])('kubelet %s on Server 2025 without wmic: %s', (kubeletVersion, status) => {
  expect(runChecks({ ...good, ...server2025, kubeletVersion })[0].status).toBe(status);
});

test('Server 2022 keeps a static address by itself', () => {
  expect(notOk({ ...good, ...losesAddress })).toEqual([]);
});

test('with nothing read, nothing passes', () => {
  expect(notOk({ installFolder: 'C:\\k' })).toEqual(preflightChecks.map(({ name }) => `${name} skipped`));
});

test('all errors are reported at once', () => {
  const results = runChecks({ ...good, ...within('facts', { administrator: false, freeBytes: 0 }) });
  expect(preflightError(results)).toMatchObject({
    message: expect.stringMatching(/^2 checks failed.\nadministrator: .*\ndisk: /),
    hint: expect.stringContaining('--skip administrator --skip disk'),
  });
  expect(formatChecks(results)).toMatch(/^error +disk +.*\n +Free some space/m);
});

test('an unknown name to skip is bad input', () => {
  expect(() => runChecks(good, ['disk,dsik'])).toThrow(expect.objectContaining({ exitCode: 2 }));
});
