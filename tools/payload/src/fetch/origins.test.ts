import { expect, test } from '@jest/globals';
import { payloadOrigins } from './origins.js';
import { optionalParts } from './parts.js';
import { releasesFor } from './releases.js';

const originsOf = (components, names) =>
  payloadOrigins({
    dir: '',
    components,
    files: names.map((name) => ({ name, path: name, sha256: '', size: 1 })),
  }).map(({ url, files }) => [url.href, files.map(({ name }) => name)]);

test('a fetched payload has the addresses that it came from', () => {
  const releases = releasesFor({ kubernetes: 'v1.33.4', containerd: '1.7.34', parts: optionalParts });
  const components = Object.fromEntries(releases.map(({ component, version }) => [component, version]));
  const names = releases.flatMap(({ programs }) => programs);
  expect(originsOf(components, names).sort()).toEqual(
    releases.map(({ url, programs }) => [url, programs]).sort(),
  );
});

test('a lock for gathered files gives addresses only where it has a version', () => {
  const components = { kubernetes: '1.33.4+k3s1', containerd: 'v1.7.34', flannel: '../other' };
  const names = ['Kube-Proxy.exe', 'containerd.exe', 'flanneld.exe', 'win-bridge.exe', 'images/pause.tar'];
  expect(originsOf(components, names)).toEqual([
    ['https://dl.k8s.io/release/v1.33.4/bin/windows/amd64/kube-proxy.exe', ['Kube-Proxy.exe']],
    [expect.stringMatching(/\/v1\.7\.34\/containerd-1\.7\.34-windows-amd64\.tar\.gz$/), ['containerd.exe']],
  ]);
});

test("OpenShift's programs have none", () => {
  const components = { kubernetes: 'v1.33.4', containerd: '1.7.34' };
  expect(originsOf(components, ['kubelet.exe', 'hybrid-overlay-node.exe'])).toEqual([]);
});
