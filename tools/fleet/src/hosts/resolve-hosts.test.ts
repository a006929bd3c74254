import { once } from 'node:events';
import { createServer } from 'node:http';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { resolveHosts } from './resolve-hosts.js';

const node = {
  metadata: { name: 'sql', labels: { 'kubernetes.io/os': 'windows' } },
  status: {
    nodeInfo: { operatingSystem: 'windows' },
    addresses: [{ type: 'InternalIP', address: '127.0.0.2' }],
  },
};
const server = createServer(({ url }, response) => {
  const isNode = url === '/api/v1/nodes/sql';
  response.writeHead(isNode ? 200 : 404, { 'content-type': 'application/json' });
  response.end(JSON.stringify(isNode ? node : { kind: 'Status', reason: 'NotFound' }));
});
beforeAll(() => once(server.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => void server.close());

async function targetsFor(selection) {
  const content = JSON.stringify({
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test' } }],
    clusters: [{ name: 'test', cluster: { server: `http://127.0.0.1:${server.address().port}` } }],
  });
  const hosts = ['127.0.0.1', '127.0.0.2'].map((target) => ({ target, groups: ['sql', 'windows'] }));
  const options = { hosts, kubeconfig: { content }, ssh: { sshConfig: 'none' }, env: {} };
  return (await resolveHosts(options, selection, { nodeBeatsGroup: true })).map(({ target }) => target);
}

test.each([
  ['a name that a Node and a group share picks the Node', { names: ['sql'] }, ['127.0.0.2']],
  ['that group can still be asked for', { groups: ['sql'] }, ['127.0.0.1', '127.0.0.2']],
  ["another group's name picks the group", { names: ['windows'] }, ['127.0.0.1', '127.0.0.2']],
])('%s', async (_what, selection, targets) => {
  expect(await targetsFor(selection)).toEqual(targets);
});
