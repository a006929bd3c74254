// One replica of the built operator, whose hosts are in the parent process. It is JavaScript so that no loader adds to its figures.
import { openCluster } from '@winnode/cluster';
import { coreError } from '@winnode/core';
import { runOperator } from '@winnode/operator';

const { kubeconfig, ...options } = JSON.parse(process.argv[2]);
const waiting = new Map();
let lastId = 0;

function ask(target, method, argument) {
  return new Promise((resolve, reject) => {
    waiting.set(++lastId, { resolve, reject });
    process.send({ id: lastId, target, method, argument });
  });
}

process.on('message', (message) => {
  if (message === 'usage') return void process.send({ usage: process.resourceUsage() });
  const { resolve, reject } = waiting.get(message.id);
  waiting.delete(message.id);
  if (message.error) reject(coreError('INTERNAL', message.error));
  else resolve(message.result);
});

async function connect(target, { hostKey, onHostKey }) {
  const shown = await ask(target, 'connect');
  if (!hostKey) await onHostKey(shown);
  const nothing = async () => undefined;
  return {
    name: target,
    connected: true,
    call: ({ function: name, args, lock }) => ask(target, 'call', { function: name, args, lock }),
    files: Object.fromEntries(
      ['list', 'remove', 'removeFolder'].map((method) => [method, (path) => ask(target, method, path)]),
    ),
    // No other run works on these hosts.
    withLease: (_, work) => work(false),
    clearDeadLease: nothing,
    reconnect: nothing,
    close: nothing,
  };
}

const complain = (complaint) => process.connected && process.send({ complaint });
const logger = { debug() {}, info() {}, warn: complain, error: complain, child: () => logger };
const stop = new AbortController();
process.once('disconnect', () => process.exit(1));
process.once('SIGTERM', () => stop.abort());
const cluster = await openCluster({ kubeconfig: { path: kubeconfig } });
await runOperator({ ...options, cluster, connect, logger, signal: stop.signal });
process.exit(0);
