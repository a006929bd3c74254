import { expect, test } from '@jest/globals';
import {
  facts,
  kubeadmCluster,
  openshiftCluster,
  openshiftPrograms,
  payloadOf,
  serviceOf,
} from '../../../test/support/render-input.js';
import { discoverCloud, renderNode } from './index.js';

const on = (platform) => ({ ...openshiftCluster, platform, cloudProvider: 'external' });
const render = (cluster, { cloudName, ...settings } = {}) =>
  renderNode({
    cluster,
    settings,
    facts: { ...facts, cloudName },
    payload: payloadOf([...openshiftPrograms, 'azure-cloud-node-manager', 'ecr-credential-provider']),
  });

test.each([
  ['on AWS', on('AWS'), { cloudName: 'ip-192-0-2-11.ec2.internal' }, 'ip-192-0-2-11.ec2.internal', true],
  ['on vSphere', on('VSphere'), {}, 'win-1.corp.example.com', true],
  ['on another cloud', on('Nutanix'), {}, 'win-1', true],
  [
    'with a name of its own',
    on('GCP'),
    { cloudName: 'vm', nodeName: 'vm.example.com' },
    'vm.example.com',
    true,
  ],
  ['in a cluster that is on no cloud', kubeadmCluster, { cloudName: 'vm' }, 'win-1', false],
  ['whose cloud is a setting', kubeadmCluster, { cloud: 'gcp', cloudName: 'vm' }, 'vm', true],
  ["outside its cluster's cloud", on('AWS'), { cloud: 'none' }, 'win-1', false],
])('the name and the cloud provider of a node %s', (_where, cluster, given, nodeName, isExternal) => {
  const spec = render(cluster, given);
  expect(spec).toMatchObject({ nodeName, warnings: [] });
  expect(serviceOf(spec, 'kubelet').args.includes('--cloud-provider=external')).toBe(isExternal);
});

test("facts without the cloud's name are refused on AWS, and get a warning on GCP", () => {
  expect(() => render(on('AWS'))).toThrow(
    expect.objectContaining({ hint: expect.stringContaining('--cloud aws') }),
  );
  expect(render(on('GCP')).warnings).toEqual([expect.stringMatching(/instance's name.*--cloud gcp/)]);
});

test("an Azure VM whose name no Node can have goes by its host's, which the node manager is told", () => {
  const spec = render(on('Azure'), { cloudName: 'web_1', cloudKubeconfig: '' });
  expect(spec.warnings).toEqual([expect.stringContaining('web_1')]);
  expect(serviceOf(spec, 'cloud-node-manager').env).toEqual({ NODE_NAME: 'win-1' });
});

test('an unknown cloud is bad input', async () => {
  expect(() => render(kubeadmCluster, { cloud: 'ec2' })).toThrow(/cloud/);
  await expect(discoverCloud(undefined, { cloud: 'ec2' })).rejects.toMatchObject({ code: 'BAD_INPUT' });
});
