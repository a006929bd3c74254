// Answers that the lab's API server cannot be brought to give: it has no watch cache, and so sends no bookmarks.
import { afterEach, expect, test } from '@jest/globals';
import { listAndWatch, openCluster } from '@winnode/cluster';
import { drainNode } from '@winnode/node';
import { waitFor } from '../lab/cluster/index.js';
import { startWebServer } from '../support/web-server.js';

const cleanUps = [];
afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())));

/** Each answer is a status and a body. With `open`, the response is left unfinished. */
async function answering(...answers) {
  const server = await startWebServer((_, response) => {
    const [status, body, open] = answers.shift();
    response.writeHead(status).write(typeof body === 'string' ? body : JSON.stringify(body));
    if (!open) response.end();
  });
  const content = JSON.stringify({
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'k' } }],
    clusters: [{ name: 'k', cluster: { server: server.url } }],
  });
  const cluster = await openCluster({ kubeconfig: { content } }, { network: { env: {} } });
  cleanUps.push(cluster.close, server.stop);
  const asked = (key) => server.requests.map(({ url }) => new URL(url, server.url).searchParams.get(key));
  return { cluster, server, asked };
}

const page = (items, metadata = {}) => [200, { items, metadata }];
const frame = (type, resourceVersion) =>
  `${JSON.stringify({ type, object: { metadata: { resourceVersion } } })}\n`;
const notFound = [404, { kind: 'Status', code: 404, message: 'not found' }];

async function firstTypes(cluster, count) {
  const types = [];
  for await (const { type } of listAndWatch(cluster, '/things')) if (types.push(type) === count) break;
  return types;
}

test('a watch resumes from a bookmark, drops half a line, and closes its connection when left', async () => {
  const { cluster, server, asked } = await answering(
    page([], { resourceVersion: '1' }),
    [200, frame('BOOKMARK', '7') + frame('ADDED', '8').slice(0, 20)],
    [200, frame('ADDED', '8'), 'open'],
  );
  expect(await firstTypes(cluster, 2)).toEqual(['LISTED', 'ADDED']);
  expect(asked('resourceVersion')).toEqual([null, '1', '7']);
  expect(asked('allowWatchBookmarks')).toEqual([null, 'true', 'true']);
  await waitFor('the connection to close', () => server.requests[2].socket.destroyed);
});

test('a watch that is refused with the status 410 lists again', async () => {
  const { cluster } = await answering(page([], { resourceVersion: '1' }), [410, {}], page([]));
  expect(await firstTypes(cluster, 2)).toEqual(['LISTED', 'LISTED']);
});

test('a watch that brings no events is an error', async () => {
  const { cluster } = await answering(page([]), [200, '<html>Sign in</html>\n']);
  await expect(firstTypes(cluster, 2)).rejects.toMatchObject({ code: 'API_FAILED' });
});

test('a list whose snapshot expires between pages starts again', async () => {
  const { cluster } = await answering(
    page([1], { continue: 'a' }),
    [410, {}],
    page([2], { continue: 'b' }),
    page([3]),
  );
  expect(await cluster.list('/things')).toEqual([2, 3]);
});

test.each([
  ['a 404 on a later page', [page([1], { continue: 'a' }), notFound], 'API_NOT_FOUND'],
  ['JSON that is no list', [[200, { status: 'ok' }]], 'API_FAILED'],
])('%s is never a short list', async (_, answers, code) => {
  const { cluster } = await answering(...answers);
  await expect(cluster.list('/things', { mayBeAbsent: true })).rejects.toMatchObject({ code });
});

test('a drain does not take a 404 for a node without pods', async () => {
  const { cluster } = await answering(notFound, [200, { spec: { unschedulable: true } }], notFound);
  await expect(drainNode(cluster, 'win-1')).rejects.toMatchObject({ code: 'API_NOT_FOUND' });
});
