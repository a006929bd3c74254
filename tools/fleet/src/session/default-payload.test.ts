import { expect, test } from '@jest/globals';
import { containerdToKeep } from './default-payload.js';

const node = (kubeletVersion, containerd) => ({
  status: { nodeInfo: { kubeletVersion, containerRuntimeVersion: `containerd://${containerd}` } },
});

test.each([
  ['a first node gets the default', [], undefined],
  ['nodes keep the former default', [node('v1.34.3', '1.7.30')], '1.7.30'],
  ['but not once an upgrade has begun', [node('v1.34.3', '1.7.30'), node('v1.34.3', '1.7.34')], undefined],
  ['nor with a new kubelet, which drains them anyway', [node('v1.33.1', '1.7.30')], undefined],
])('%s', (_, nodes, version) => expect(containerdToKeep(nodes, 'v1.34.3+k3s1')).toBe(version));
