import { expect, test } from '@jest/globals';
import { errorFactory } from '@winnode/core';
import { errorCatalog } from '@winnode/node';
import { explainingCloud } from './cloud.js';

const tainted = { registered: true, awaitsCloud: true };
const azureWith = (services) => ({
  cloud: 'azure',
  spec: { profile: 'openshift', services, paths: { kubeconfig: 'C:\\k\\kubeconfig' } },
});
const manager = (kubeconfig) => ({
  name: 'cloud-node-manager',
  args: [`--kubeconfig=${kubeconfig}`],
  logFile: 'manager.log',
});

test.each([
  ['the taint stays', { cloud: 'aws' }, tainted, /^AWS finds a Node by/],
  ['it stays on an unknown cloud', {}, tainted, /^Read the cloud controller's log/],
  ['the Node has gone', { cloud: 'gcp' }, { registered: false }, /^The cloud may have deleted the Node. GCP/],
  ['it has gone with no cloud', {}, { registered: false }, /^Read the kubelet's log/],
  ['it is initialised but not Ready', { cloud: 'gcp' }, { registered: true }, /^Read the kubelet's log/],
  ['Azure has no node manager', azureWith([]), tainted, /^Add azure-cloud-node-manager.exe/],
  ["it has the kubelet's rights", azureWith([manager('C:\\k\\kubeconfig')]), tainted, /^Set cloudKubeconfig/],
  [
    'it has rights of its own',
    azureWith([manager('C:\\k\\cloud-kubeconfig')]),
    tainted,
    /Read manager.log on the host/,
  ],
])('the hint of a wait, where %s', async (_case, want, details, hint) => {
  const timeout = errorFactory(errorCatalog)('NODE_WAIT_TIMEOUT', 'It timed out.', { details });
  await expect(explainingCloud(want, Promise.reject(timeout))).rejects.toMatchObject({
    message: 'It timed out.',
    hint: expect.stringMatching(hint),
  });
});
