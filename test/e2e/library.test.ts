import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { startLab } from '../lab/index.js';
import { isolatedEnv, mintedTokens, nodeOf, root } from '../support/winnode.js';

let lab, embedder, exited, home;
let printed = '';

async function nextMessage() {
  const died = exited.then(() => Promise.reject(new Error(`The embedder ended: ${printed}`)));
  return (await Promise.race([once(embedder, 'message'), died]))[0];
}

beforeAll(async () => {
  lab = await startLab({ cluster: 'kubeadm' });
  home = join(lab.dir, 'empty-home');
  mkdirSync(home);
  embedder = fork(join(root, 'test', 'e2e', 'embedder.js'), {
    cwd: home,
    env: isolatedEnv({ dir: home }),
    execArgv: [],
    silent: true,
  });
  exited = once(embedder, 'exit');
  for (const stream of [embedder.stdout, embedder.stderr]) stream.on('data', (text) => (printed += text));
  await nextMessage();
});
afterAll(async () => {
  embedder?.kill('SIGKILL');
  await lab?.stop();
});

/** The key, the known hosts, the kubeconfig and the config all go as text. */
function bootstrapEmbedded(cancelAt?) {
  const inMemory = (path) => ({ content: readFileSync(path, 'utf8') });
  embedder.send({
    cancelAt,
    config: `version: 1\npayload: ${lab.payload}\nlabels: { team: web }\nhosts: ['${lab.hosts[0].target}']\n`,
    secrets: {
      kubeconfig: inMemory(lab.kubeconfig),
      ssh: {
        identity: inMemory(lab.identity),
        knownHosts: inMemory(lab.knownHosts),
        hostKeyPolicy: 'strict',
      },
    },
  });
  return nextMessage();
}

async function expectCancelsLeaveNothing() {
  for (const cancelAt of [
    { type: 'step-started', step: 'connect' },
    { type: 'step-started', step: 'inspect' },
    { type: 'bytes', step: 'copy files' },
    { type: 'step-started', step: 'reboot' },
    { type: 'step-done', step: 'place credentials' },
  ]) {
    const { outcome, before, after } = await bootstrapEmbedded(cancelAt);
    expect({ cancelAt, outcome, held: after, tokens: await mintedTokens(lab) }).toEqual({
      cancelAt,
      outcome: 'CANCELLED',
      held: before,
      tokens: [],
    });
  }
}

async function expectFinishWithEvents() {
  const [{ target, nodeName }] = lab.hosts;
  const { outcome, events, before, after } = await bootstrapEmbedded();
  expect(outcome).toMatch(/, Ready$/);
  expect(await nodeOf(lab, nodeName)).toMatchObject({ ready: true, metadata: { labels: { team: 'web' } } });
  expect(after).toEqual(before);

  const stepsOf = (type) => events.filter((event) => event.type === type).map(({ step }) => step);
  expect(stepsOf('step-started')).toEqual(expect.arrayContaining(['connect', 'inspect']));
  expect(stepsOf('step-done').sort()).toEqual(stepsOf('step-started').sort());
  expect(events).toContainEqual({
    type: 'step-done',
    host: target,
    step: 'inspect',
    elapsedMs: expect.any(Number),
  });
  expect(events.at(-1)).toEqual({ type: 'host-done', host: target, ok: true, summary: outcome });
}

test('one process cancels five bootstraps and finishes the sixth, prints nothing, stores no key, and ends by itself', async () => {
  await expectCancelsLeaveNothing();
  await expectFinishWithEvents();

  embedder.disconnect();
  expect(await exited).toEqual([0, null]);
  expect(printed).toBe('');
  expect(['.ssh', '.kube'].filter((name) => existsSync(join(home, name)))).toEqual([]);
}, 500_000);
