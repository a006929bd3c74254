// What becomes of a user's or a cluster's pull secret, mirror rules and kubelet settings.
import { describe, expect, test } from '@jest/globals';
import { parse as parseToml } from 'smol-toml';
import { parse } from 'yaml';
import {
  facts,
  kubeadmCluster,
  kubeadmPrograms,
  payloadOf,
  textOf,
} from '../../../test/support/render-input.js';
import { loadSettings, renderNode } from './index.js';

const render = async (settings, { cluster = {}, ...versions } = {}) =>
  renderNode({
    cluster: { ...kubeadmCluster, ...cluster },
    facts,
    payload: payloadOf(kubeadmPrograms, versions),
    settings: await loadSettings(settings),
  });
const secretOf = (content) => ({ pullSecret: { content: JSON.stringify(content) } });
const hostsPath = (folder) => `C:\\k\\containerd\\registries\\${folder}\\hosts.toml`;
const hostsToml = (spec, folder) => parseToml(textOf(spec, hostsPath(folder)));
const containing = (...texts) => texts.map((text) => expect.stringContaining(text));
const auth = btoa('me:hunter2');

describe('a pull secret', () => {
  const loginsOf = (spec) =>
    Object.entries(JSON.parse(textOf(spec, 'C:\\.docker\\config.json')).auths).map(
      ([key, entry]) => `${key} ${atob(entry.auth)}`,
    );
  const auths = { 'r.test': { auth } };

  test.each([
    ['keys in any letter case', { Auths: { 'r.test': { Username: 'me', Password: 'hunter2' } } }],
    ['a .dockercfg', { 'r.test': { auth, email: '' } }],
    ['other settings of Docker', { auths, HttpHeaders: { 'User-Agent': 'x' }, psFormat: 'table' }],
    ['a Secret', { kind: 'Secret', data: { '.dockerconfigjson': btoa(JSON.stringify({ auths })) } }],
    ['a typed Secret', { kind: 'Secret', stringData: { '.dockercfg': JSON.stringify(auths) } }],
  ])('is read with %s', async (_, content) => {
    const spec = await render(secretOf(content));
    expect([loginsOf(spec), spec.warnings]).toEqual([['r.test me:hunter2'], []]);
  });

  test('from az acr login gives its token as the password', async () => {
    const user = '00000000-0000-0000-0000-000000000000';
    const spec = await render(
      secretOf({ auths: { 'a.azurecr.io': { auth: btoa(`${user}:`), identitytoken: 'hunter2' } } }),
    );
    expect(loginsOf(spec)).toEqual([`a.azurecr.io ${user}:hunter2`]);
    expect(spec.warnings).toEqual(containing('a.azurecr.io is from `az acr login`, and expires'));
  });

  test.each([
    [
      { auths: { ...auths, 'x.test': { auth: btoa('me:'), identitytoken: 'hunter2' } } },
      'x.test is an identitytoken',
    ],
    [{ auths: { ...auths, 'x.test': { registrytoken: 'hunter2' } } }, 'x.test is a registrytoken'],
    [
      { auths: { ...auths, 'x.test': {} }, credsStore: 'desktop' },
      'x.test is kept by docker-credential-desktop',
    ],
    [{ auths, credHelpers: { 'x.test': 'ecr-login' } }, 'x.test is kept by docker-credential-ecr-login'],
    [{ auths: { ...auths, 'x.test': { password: 'hunter2' } } }, 'x.test has no user name'],
  ])('names a login that a node cannot use: %j', async (content, warning) => {
    const spec = await render(secretOf(content));
    expect([loginsOf(spec), spec.warnings]).toEqual([['r.test me:hunter2'], containing(warning)]);
    expect(spec.warnings.join()).not.toContain('hunter2');
  });

  test.each([
    ['me:', 'has no password'],
    ['me:hunter2\n', 'ends in a line break'],
  ])('keeps the login %j, with a warning', async (login, warning) => {
    const spec = await render(secretOf({ auths: { 'r.test': { auth: btoa(login) } } }));
    expect([loginsOf(spec), spec.warnings]).toEqual([[`r.test ${login}`], containing(warning)]);
  });

  test.each([
    ['', 'The pull secret is empty.'],
    ['{"auths": {"r.test": {"identitytoken": "t"}}}', 'r.test is an identitytoken'],
    ['{"credsStore": "desktop"}', 'auths'],
    ['kind: Secret\ndata: { password: eA== }', 'a Secret with no .dockerconfigjson'],
  ])('%j is refused', async (content, message) => {
    await expect(render({ pullSecret: { content } })).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringContaining(message),
    });
  });

  test.each([
    ['*.corp.test', 'm.corp.test', true],
    ['*.corp.test', 'a.m.corp.test', false],
    ['*.corp.test', 'm.corp.test:5000', false],
    ['https://m.test/v2/team', 'm.test/team', true],
  ])('with the key %s serves the mirror %s: %s', async (key, mirror, serves) => {
    const spec = await render({
      ...secretOf({ auths: { [key]: { auth } } }),
      registries: [{ source: 'quay.io', mirrors: [mirror] }],
    });
    expect(textOf(spec, hostsPath('quay.io')).includes(auth)).toBe(serves);
  });
});

describe("containerd's own logins", () => {
  const settings = {
    ...secretOf({ auths: { 'm.test:8443': { auth }, 'private.test': { auth } } }),
    registries: [{ source: 'quay.io', mirrors: ['m.test:8443/quay', 'open.test'] }],
    sandboxImage: 'private.test/pause:1',
  };
  const configPath = 'C:\\k\\containerd\\config.toml';
  const tableOf = (spec) => Object.values(parseToml(textOf(spec, configPath)).plugins)[0].registry.configs;

  test.each(['1.7.30', '2.0.5'])(
    'are in the config of %s, which sends no header to a token service',
    async (containerd) => {
      const spec = await render(settings, { containerd });
      expect(tableOf(spec)).toEqual({
        'm.test:8443': { auth: { auth } },
        'private.test': { auth: { auth } },
      });
      expect(spec.files.find(({ path }) => path === configPath).secret).toBe(true);
    },
  );

  test.each(['2.1.0', '2.3.4'])(
    'are headers for %s, which is about to lose that table',
    async (containerd) => {
      const spec = await render(settings, { containerd });
      const header = { authorization: `Basic ${auth}` };
      expect(tableOf(spec)).toBeUndefined();
      expect(hostsToml(spec, 'private.test')).toEqual({ header, host: {} });
      expect(hostsToml(spec, 'quay.io').host['https://m.test:8443/v2/quay'].header).toEqual(header);
      expect(spec.files.find(({ path }) => path === hostsPath('private.test')).secret).toBe(true);
    },
  );

  test("are one for each host before 2.1, and that of the sandbox image's mirror comes first", async () => {
    const other = btoa('other:x');
    const spec = await render({
      ...secretOf({ auths: { 'm.test/a': { auth: other }, 'm.test/b': { auth } } }),
      registries: [
        { source: 'quay.io', mirrors: ['m.test/a'] },
        { source: 'mcr.test', mirrors: ['m.test/b'] },
      ],
      sandboxImage: 'mcr.test/pause:1',
    });
    expect([tableOf(spec), spec.warnings]).toEqual([
      { 'm.test': { auth: { auth } } },
      containing('several logins for m.test'),
    ]);
  });
});

describe('a source that must never be contacted', () => {
  const renamed = {
    source: 'registry.redhat.io/openshift4',
    mirrors: ['m.test/ocp4'],
    neverContactSource: true,
  };

  test('is blocked although its mirror cannot be used', async () => {
    const spec = await render({ registries: [renamed] });
    // containerd 1.7 ignores a file with no host table, and gives a server with no name every capability.
    expect(hostsToml(spec, 'registry.redhat.io')).toEqual({
      server: 'https://registry.redhat.io',
      capabilities: ['push'],
      host: {},
    });
    expect(spec.warnings).toEqual(
      containing('skips those of registry.redhat.io/openshift4', 'can pull nothing from registry.redhat.io'),
    );
  });

  test("is blocked beside another rule's mirror", async () => {
    const spec = await render({
      registries: [renamed, { source: 'registry.redhat.io/ubi9', mirrors: ['m.test/ubi9'] }],
    });
    expect(hostsToml(spec, 'registry.redhat.io').server).toBe('https://m.test/v2');
    expect(spec.warnings[1]).toContain('all of registry.redhat.io only from');
  });

  test('is named where it has the sandbox image', async () => {
    const spec = await render({ registries: [renamed], sandboxImage: 'registry.redhat.io/pause:1' });
    expect(spec.warnings[1]).toContain('sandbox image');
  });

  test('is said not to be blocked where it is a wildcard', async () => {
    const spec = await render({}, { cluster: { registries: [{ ...renamed, source: '*.redhat.io' }] } });
    expect(spec.warnings[1]).toContain('cannot block *.redhat.io');
  });
});

describe("the kubelet's settings", () => {
  test('are refused with every wrong type named', async () => {
    const kubelet = parse('{ maxPods: "60", serializeImagePulls: no, maxPod: 80, evictionHard: 5 }');
    await expect(loadSettings({ kubelet })).rejects.toMatchObject({
      exitCode: 2,
      message: expect.stringMatching(
        /^(?=[^]*kubelet.maxPods: .*Leave out the quotes)(?=[^]*kubelet.serializeImagePulls: expected true or false)(?=[^]*kubelet.evictionHard: )/,
      ),
    });
  });

  test.each([
    [{ maxPod: 80 }, 'kubelet.maxPod is not a KubeletConfiguration field that winnode knows. Write maxPods.'],
    [{ authentication: { webhook: { cacheTtl: '1m' } } }, 'kubelet.authentication.webhook.cacheTtl is not'],
    [
      { registerWithTaints: [{ key: 'a', efect: 'NoSchedule' }] },
      'kubelet.registerWithTaints.0.efect is not',
    ],
    [{ mergeDefaultEvictionSettings: true }, 'came with Kubernetes 1.33, so kubelet v1.32.4 ignores it'],
  ])('%j gets a warning', async (kubelet, warning) => {
    expect((await render({ kubelet }, { kubernetes: 'v1.32.4' })).warnings).toContainEqual(
      expect.stringContaining(warning),
    );
  });

  const dnsOf = (spec) => parse(textOf(spec, 'C:\\k\\kubelet.conf')).clusterDNS;
  const cached = { kubeletConfig: { clusterDNS: ['169.254.25.10'] } };

  test.each([
    [['169.254.25.10'], ['10.233.0.3']],
    [
      ['169.254.20.10', '10.233.0.3', '192.0.2.53'],
      ['10.233.0.3', '192.0.2.53'],
    ],
    [['192.0.2.53'], ['192.0.2.53']],
  ])("the cluster's DNS servers %j become %j", async (clusterDNS, expected) => {
    const cluster = { kubeletConfig: { clusterDNS }, dnsServiceIp: '10.233.0.3' };
    expect(dnsOf(await render({}, { cluster }))).toEqual(expected);
  });

  test("a Linux node's own DNS cache is refused where the Service is unknown, until the user names a server", async () => {
    await expect(render({}, { cluster: cached })).rejects.toMatchObject({
      code: 'CLUSTER_UNSUPPORTED',
      hint: expect.stringContaining('clusterDNS'),
    });
    expect(dnsOf(await render({ kubelet: { clusterDNS: ['10.233.0.3'] } }, { cluster: cached }))).toEqual([
      '10.233.0.3',
    ]);
  });
});
