import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readdir, readFile, rm, utimes, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { sha256 } from '@winnode/core';
import { createAuthority, issueCertificate, startProxy } from '../../../../test/lab/cluster/index.js';
import { kubeconfigText } from '../../../../test/lab/cluster/kubeconfig.js';
import { archive, program } from '../../../../test/support/archive.js';
import { runBin } from '../../../../test/support/tool-bin.js';
import { startWebServer } from '../../../../test/support/web-server.js';
import { lockPayload, openPayload } from '../index.js';
import { fetchPayload } from './fetch.js';

const kubelet = '/release/v1.34.3/bin/windows/amd64/kubelet.exe';
const containerd = '/containerd/containerd/releases/download/v1.7.34/containerd-1.7.34-windows-amd64.tar.gz';
const exporter = '/prometheus-community/windows_exporter/releases/download/v0.31.3';
const cni = '/containernetworking/plugins/releases/download/v1.8.0/cni-plugins-windows-amd64-v1.8.0.tgz';
const runtimeFiles = ['containerd-shim-runhcs-v1.exe', 'containerd.exe', 'ctr.exe'];
const requiredFiles = [...runtimeFiles, 'kube-log-runner.exe', 'kubelet.exe', 'payload.lock.json'];

let root, dir, site, files, behave;

function publishArchive(path, suffix, entries) {
  files[path] = archive(entries);
  files[`${path}${suffix}`] = `${sha256(files[path])}  ${path.split('/').at(-1)}\n`;
}

function publishReleases() {
  files = {};
  for (const version of ['v1.33.5', 'v1.34.3']) {
    for (const name of ['kubelet.exe', 'kube-log-runner.exe', 'kube-proxy.exe']) {
      const path = `/release/${version}/bin/windows/amd64/${name}`;
      files[path] = program(`${name} ${version}`);
      files[`${path}.sha256`] = sha256(files[path]);
    }
  }
  publishArchive(
    containerd,
    '.sha256sum',
    [...runtimeFiles, 'containerd-stress.exe'].map((name) => ({ path: `bin/${name}` })),
  );
  publishArchive(
    cni,
    '.sha256',
    ['host-local', 'win-bridge', 'win-overlay'].map((name) => ({ path: `./${name}.exe` })),
  );
  files[`${exporter}/windows_exporter-0.31.3-amd64.exe`] = program('exporter');
  files[`${exporter}/sha256sums.txt`] =
    `${sha256('msi')}  windows_exporter-0.31.3-amd64.msi\n${sha256(program('exporter'))}  windows_exporter-0.31.3-amd64.exe\n`;
}

// As the makers' servers do, it redirects each download to a signed address.
function serve(request, response) {
  const [path, signature] = request.url.split('?');
  if (!(path in files)) return response.writeHead(404).end();
  if (!signature) return response.writeHead(302, { location: `${path}?signature=secret` }).end();
  const { ignoresRange = false, cutsAfter = Infinity } = path === kubelet ? behave : {};
  const start = ignoresRange ? 0 : Number(/^bytes=(\d+)-$/.exec(request.headers.range)?.[1] ?? 0);
  const whole = Buffer.from(files[path]);
  if (start >= whole.length) return response.writeHead(416).end();
  const range = start > 0 ? { 'content-range': `bytes ${start}-${whole.length - 1}/${whole.length}` } : {};
  response.writeHead(start > 0 ? 206 : 200, { 'content-length': whole.length - start, ...range });
  if (start + cutsAfter >= whole.length) return response.end(whole.subarray(start));
  // The cut waits until the bytes sent are on disk, which the client's progress tells.
  behave.cut = { at: start + cutsAfter, response };
  return response.write(whole.subarray(start, start + cutsAfter));
}

function cutWhenSaved({ type, step, done }) {
  if (type !== 'bytes' || step !== 'kubelet.exe' || done !== behave.cut?.at) return;
  if (behave.interrupt) behave.interrupt.abort();
  else behave.cut.response.destroy();
}

beforeEach(async () => {
  root = await mkdtemp(join(tmpdir(), 'winnode-fetch-'));
  dir = join(root, 'payload');
  behave = {};
  publishReleases();
  site = await startWebServer(serve);
});
afterEach(async () => {
  await site.stop();
  await rm(root, { recursive: true });
});

const fetch = (options = {}) =>
  fetchPayload({
    dir,
    kubernetesVersion: '1.34.3',
    mirror: site.url,
    env: {},
    onProgress: cutWhenSaved,
    ...options,
  });
const listing = async (folder = dir) => (await readdir(folder)).sort();
const kubeletRanges = () =>
  site.requests.filter(({ url }) => url.startsWith(`${kubelet}?`)).map(({ headers }) => headers.range);
const expectKubelet = async () =>
  expect(sha256(await readFile(join(dir, 'kubelet.exe')))).toBe(sha256(files[kubelet]));

test("a dry run names the makers' addresses and writes nothing", async () => {
  const { downloads } = await fetch({
    kubernetesVersion: 'v1.36.1-eks-1a2b',
    mirror: undefined,
    dryRun: true,
  });
  expect(downloads).toEqual([
    'https://dl.k8s.io/release/v1.36.1/bin/windows/amd64/kubelet.exe',
    'https://dl.k8s.io/release/v1.36.1/bin/windows/amd64/kube-log-runner.exe',
    'https://github.com/containerd/containerd/releases/download/v2.3.6/containerd-2.3.6-windows-amd64.tar.gz',
  ]);
  const mirrored = await fetch({ mirror: 'https://me:secret@cache.example.com/{host}/', dryRun: true });
  expect(mirrored.downloads[0]).toBe(`https://cache.example.com/dl.k8s.io${kubelet}`);
  expect(existsSync(dir)).toBe(false);
});

test('every part lands in a locked folder, which then needs no network', async () => {
  await fetch({ parts: ['cni-plugins', 'windows_exporter', 'kube-proxy'] });
  const optional = [
    'host-local.exe',
    'kube-proxy.exe',
    'win-bridge.exe',
    'win-overlay.exe',
    'windows_exporter.exe',
  ];
  expect(await listing()).toEqual([...requiredFiles, ...optional].sort());
  expect((await openPayload(dir)).files).toContainEqual(
    expect.objectContaining({ name: 'ctr.exe', sha256: sha256(program('bin/ctr.exe')) }),
  );
  expect(await lockPayload(dir)).toMatchObject({ changed: false });
  site.requests.length = 0;
  expect(await fetch()).toMatchObject({ changed: false, downloads: [] });
  expect(site.requests).toEqual([]);
});

test("another version replaces only what differs, and keeps a user's own files", async () => {
  const old = await fetch({ kubernetesVersion: 'v1.33.5+k3s1', parts: ['kube-proxy'] });
  expect(old.components).toMatchObject({ kubernetes: 'v1.33.5', 'kube-log-runner': 'v1.34.3' });
  await writeFile(join(dir, 'csi-proxy.exe'), program('csi-proxy'));
  await lockPayload(dir);
  expect((await fetch()).downloads).toEqual([
    `${site.url}${kubelet}`,
    `${site.url}${kubelet.replace('kubelet', 'kube-proxy')}`,
  ]);
  expect((await openPayload(dir)).files.map(({ name }) => name)).toContain('csi-proxy.exe');
});

test('a damaged file is fetched again', async () => {
  await fetch();
  await writeFile(join(dir, 'kubelet.exe'), Buffer.from(files[kubelet]).fill(0, 9, 10));
  expect((await fetch()).downloads).toHaveLength(1);
  await expectKubelet();
});

test("runs that share the cache take turns, and a dead run's hold is no obstacle", async () => {
  const cached = join(root, 'payloads', 'v1.34.3-containerd-1.7.34');
  const [first, second] = await Promise.all([1, 2].map(() => fetch({ dir: undefined, cacheDir: root })));
  expect([first.dir, second.dir, first.changed === second.changed]).toEqual([cached, cached, false]);
  expect(await listing(cached)).toEqual(requiredFiles);

  await mkdir(dir);
  await writeFile(join(dir, '.fetching'), '');
  await utimes(join(dir, '.fetching'), 0, 0);
  await fetch();
  expect(await listing()).toEqual(requiredFiles);
});

describe('a cut download', () => {
  test('goes on from where it was', async () => {
    behave = { cutsAfter: 4000 };
    await fetch();
    expect(kubeletRanges()).toEqual([undefined, 'bytes=4000-', 'bytes=8000-']);
    await expectKubelet();
  });

  test('is given up when no try gets further', async () => {
    behave = { cutsAfter: 4000, ignoresRange: true };
    await expect(fetch()).rejects.toMatchObject({
      code: 'HTTP_CONNECTION_FAILED',
      message: expect.not.stringContaining('secret'),
    });
    expect(await listing()).toEqual(['.downloads']);
  });

  test.each([
    ['resumes it', {}, undefined, ['bytes=4000-']],
    ['starts over with a server that cannot resume', { ignoresRange: true }, undefined, ['bytes=4000-']],
    ['starts over if the part is damaged', {}, 'x'.repeat(4000), ['bytes=4000-', undefined]],
    ['starts over if the part is too long', {}, 'x'.repeat(20_000), ['bytes=20000-', undefined]],
  ])('is left for the next run, which %s', async (_, later, damage, ranges) => {
    behave = { cutsAfter: 4000, interrupt: new AbortController() };
    await expect(fetch({ signal: behave.interrupt.signal })).rejects.toMatchObject({ code: 'CANCELLED' });
    const part = (await listing(join(dir, '.downloads'))).find((name) => name.endsWith('kubelet.exe.part'));
    if (damage) await writeFile(join(dir, '.downloads', part), damage);
    behave = later;
    await fetch();
    expect(kubeletRanges()).toEqual([undefined, ...ranges]);
    await expectKubelet();
  });
});

test.each([
  [
    'a wrong checksum',
    () => (files[`${kubelet}.sha256`] = sha256('other')),
    'DOWNLOAD_CORRUPT',
    `not ${sha256('other')}`,
  ],
  [
    'a page in place of a checksum',
    () => (files[`${kubelet}.sha256`] = '<html>'),
    'DOWNLOAD_FAILED',
    'holds no SHA256',
  ],
  [
    'a missing checksum',
    () => delete files[`${kubelet}.sha256`],
    'DOWNLOAD_FAILED',
    'kubelet.exe.sha256, asked directly, answered 404',
  ],
  [
    'a missing file',
    () => delete files[kubelet],
    'DOWNLOAD_FAILED',
    'kubelet.exe, asked directly, answered 404',
  ],
])('%s leaves the folder as it was', async (_, spoil, code, message) => {
  await fetch({ kubernetesVersion: 'v1.33.5' });
  spoil();
  await expect(fetch()).rejects.toMatchObject({ code, message: expect.stringContaining(message) });
  expect(await fetch({ kubernetesVersion: 'v1.33.5' })).toMatchObject({ changed: false });
});

test("an archive's paths and links decide nothing", async () => {
  const entries = ['../escaped.exe', '../../containerd.exe', 'bin/containerd-shim-runhcs-v1.exe'].map(
    (path) => ({ path }),
  );
  publishArchive(containerd, '.sha256sum', [
    ...entries,
    { path: 'bin/ctr.exe', linkpath: join(root, 'linked') },
  ]);
  await expect(fetch()).rejects.toThrow('Cannot unpack ctr.exe');
  publishArchive(containerd, '.sha256sum', [
    { path: 'bin', linkpath: root },
    ...entries,
    { path: 'bin/ctr.exe' },
  ]);
  await fetch();
  expect([await listing(root), await listing()]).toEqual([['payload'], requiredFiles]);
});

test.each([
  { kubernetesVersion: '1.34' },
  { containerdVersion: '../1' },
  { mirror: 'cache.example.com' },
  { parts: ['csi-proxy'] },
])('refuses %j before it makes a folder', async (options) => {
  await expect(fetch(options)).rejects.toMatchObject({ exitCode: 2 });
  expect(existsSync(dir)).toBe(false);
});

test("the command fetches the cluster's version, with a proxy as the only way", async () => {
  const authority = createAuthority('test-ca');
  const tls = issueCertificate(authority, { commonName: 'web', altNames: ['127.0.0.1'], usage: 'server' });
  const version = JSON.stringify({ gitVersion: 'v1.34.3+a1b2c3' });
  const secure = await startWebServer(
    (request, response) => (request.url === '/version' ? response.end(version) : serve(request, response)),
    tls,
  );
  const proxy = await startProxy({ dir: root });
  try {
    proxy.guard(secure.listener);
    const [kubeconfig, ca] = [join(root, 'admin.conf'), join(root, 'ca.pem')];
    await writeFile(
      kubeconfig,
      kubeconfigText({ server: secure.url, ca: authority.cert, token: 'admin' }, 'admin'),
    );
    await writeFile(ca, authority.cert);
    const args = ['fetch', dir, '--kubeconfig', kubeconfig, '--mirror', secure.url, '--extra-ca', ca];
    expect(await runBin('payload', args, { env: { HTTPS_PROXY: proxy.url } })).toMatchObject({
      code: 0,
      stdout: `Fetched 3 downloads into ${dir}: Kubernetes v1.34.3, containerd 1.7.34.\n`,
      stderr: expect.stringContaining('payload: kubelet.exe: done in'),
    });
  } finally {
    await Promise.all([proxy.stop(), secure.stop()]);
  }
});
