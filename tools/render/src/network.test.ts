import { expect, test } from '@jest/globals';
import {
  calicoCluster,
  facts,
  flannelCluster,
  flannelClusterWith,
  kubeadmCluster,
  kubeadmPrograms,
  networkPrograms,
  payloadOf,
} from '../../../test/support/render-input.js';
import { nodeLayout, renderNode } from './index.js';

const render = (cluster, payload = payloadOf(networkPrograms), settings = {}) =>
  renderNode({ cluster, facts, payload, settings });
const cniOf = (cluster) => JSON.parse(render(cluster).network.configs.at(-1).template);

test('a cluster that was never set up gets no network program, although the payload has them', () => {
  const spec = render(kubeadmCluster);
  expect(spec.network).toBeUndefined();
  expect(spec.files.map(({ path }) => path).join()).not.toMatch(/proxy|flannel|network/);
  expect(nodeLayout('kubeadm').ownedFolders).not.toContain('C:\\var\\lib\\cni');
});

test.each([calicoCluster, flannelCluster])('reset knows all that $network.plugin places', (cluster) => {
  const spec = render(cluster);
  const layout = nodeLayout('kubeadm', cluster.network);
  expect(layout.files).toEqual(expect.arrayContaining(spec.files.map(({ path }) => path)));
  expect(layout.folders).toEqual(expect.arrayContaining(spec.folders.map(({ path }) => path)));
  expect(spec.services.map(({ name }) => name)).toEqual(['containerd', 'kubelet', 'winnode-kube-proxy']);
});

test("the order of the record's fields is no drift", () => {
  const network = Object.fromEntries(Object.entries(flannelCluster.network).reverse());
  expect(render({ ...flannelCluster, network }).files).toEqual(render(flannelCluster).files);
});

test("Flannel's CNI config follows the backend", () => {
  const custom = flannelClusterWith({ Type: 'vxlan', VNI: 5000, Port: 4789, MacPrefix: '0E-2B' });
  expect(cniOf(custom)).toMatchObject({
    name: 'flannel.5000',
    type: 'win-overlay',
    endpointMacPrefix: '0E-2B',
  });
  expect(cniOf(flannelClusterWith({ Type: 'host-gw' }))).toMatchObject({ name: 'cbr0', type: 'win-bridge' });
});

test("flanneld restarts for a new proxy, whose password stays out of the network's files", () => {
  const proxied = render(flannelCluster, undefined, {
    proxy: { httpsProxy: 'http://me:hunter22@proxy:3128' },
  });
  expect(proxied.network.daemon.fingerprint).not.toBe(render(flannelCluster).network.daemon.fingerprint);
  expect(JSON.stringify(proxied.network)).not.toContain('hunter22');
});

test.each([
  [calicoCluster, payloadOf(kubeadmPrograms), /lacks kube-proxy\.exe/, /v1\.34\.3 --with kube-proxy`/],
  [
    flannelCluster,
    payloadOf([...kubeadmPrograms, 'kube-proxy']),
    /flanneld\.exe/,
    /--with cni-plugins --with flannel/,
  ],
  [
    calicoCluster,
    payloadOf(networkPrograms, { 'kube-proxy': 'v1.33.1' }),
    /kube-proxy v1\.33\.1, but/,
    /--with kube-proxy/,
  ],
])('an unfit payload is refused, with the command that mends it (%#)', (cluster, payload, message, hint) => {
  const error = {
    code: 'PAYLOAD_UNSUITABLE',
    message: expect.stringMatching(message),
    hint: expect.stringMatching(hint),
  };
  expect(() => render(cluster, payload)).toThrow(expect.objectContaining(error));
});
