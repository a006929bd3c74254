import { expect, test } from '@jest/globals';
import { readConfig, selectHosts } from '@winnode/fleet';
import { combineHosts } from './hosts.js';

const content = `version: 1
groups: { gpu: { kubelet: { maxPods: 9 } } }
hosts: [{ target: staging, group: gpu }, { target: production, group: gpu }]
`;

test("a group picks only the inventory's hosts, and another host's own name still picks it", async () => {
  const { listed, others } = combineHosts([{ target: 'staging' }], await readConfig({ content }));
  const select = (names) => selectHosts([...listed, ...others], { names });
  expect(select(['gpu'])).toMatchObject([{ target: 'staging' }]);
  expect(select(['production'])).toMatchObject([{ target: 'production', kubelet: { maxPods: 9 } }]);
});
