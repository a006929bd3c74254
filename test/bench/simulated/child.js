// For a measured process, whose hosts are in its parent. It is JavaScript so that no loader adds to the figures.
import { readFileSync } from 'node:fs';
import { coreError } from '@winnode/core';

const waiting = new Map();
let lastId = 0;

function ask(target, method, argument) {
  return new Promise((resolve, reject) => {
    waiting.set(++lastId, { resolve, reject });
    process.send({ id: lastId, target, method, argument });
  });
}

process.on('message', (message) => {
  if (!message.id) return;
  const { resolve, reject } = waiting.get(message.id);
  waiting.delete(message.id);
  if (message.error) reject(coreError('INTERNAL', message.error));
  else resolve(message.result);
});

export async function connect(target, { hostKey, onHostKey }) {
  const shown = await ask(target, 'connect');
  if (!hostKey) await onHostKey?.(shown);
  const nothing = async () => undefined;
  return {
    name: target,
    connected: true,
    call: ({ function: name, args, lock }) => ask(target, 'call', { function: name, args, lock }),
    files: Object.fromEntries(
      ['list', 'read', 'remove', 'removeFolder'].map((method) => [
        method,
        (path) => ask(target, method, path),
      ]),
    ),
    // No other run works on these hosts.
    withLease: (_, work) => work(false),
    clearDeadLease: nothing,
    reconnect: nothing,
    close: () => ask(target, 'close'),
  };
}

export function usage() {
  const { userCPUTime, systemCPUTime } = process.resourceUsage();
  // Not maxRSS, which a child inherits from its parent and that one's thousand machines.
  const [, peak] = /VmHWM:\s*(\d+)/.exec(readFileSync('/proc/self/status', 'utf8'));
  return { cpu: (userCPUTime + systemCPUTime) / 1e6, memory: (Number(peak) * 1024) / 1e6 };
}
