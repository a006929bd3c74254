import { once } from 'node:events';
import type { Duplex } from 'node:stream';
import { ExitCode, isWinnodeError, type Tunnel, type WinnodeError } from '@winnode/core';
import { restate } from './errors.js';
import { ProxyCommandStream } from './login/proxy-command.js';
import type { ConnectOptions } from './options.js';
import { resolveRoute } from './resolve/route.js';
import { SshTransport } from './transport.js';

export interface BastionTunnel extends Tunnel {
  close(): Promise<void>;
}

// The caller retries quickly, and each refused login would add to the bastion's penalties.
const refusalStandsMs = 60_000;

function commandTunnel(lineTo: (hostname: string, port: number) => string, target: string): BastionTunnel {
  const streams = new Set<Duplex>();
  return {
    name: `the ProxyCommand of ${target}`,
    open(hostname, port) {
      const stream = new ProxyCommandStream(lineTo(hostname, port));
      streams.add(stream.once('close', () => streams.delete(stream)));
      return Promise.resolve(stream);
    },
    async close() {
      await Promise.all([...streams].map((stream) => once(stream.destroy(), 'close')));
    },
  };
}

/** Reaches other servers by the bastions or the ProxyCommand that lead to `target`. It logs in when first used. */
export async function openTunnel(
  target: string,
  options: ConnectOptions = {},
): Promise<BastionTunnel | undefined> {
  const hops = await resolveRoute(target, options);
  const { proxyCommand } = hops.pop() ?? {};
  const name = hops.at(-1)?.label;
  if (name === undefined) return proxyCommand?.lineTo && commandTunnel(proxyCommand.lineTo, target);

  const transport = new SshTransport(name, hops, { ...options, onProgress: undefined });
  let refusal: { error: WinnodeError; until: number } | undefined;
  return {
    name,
    async open(hostname, port, signal) {
      if (refusal && performance.now() < refusal.until) throw restate(refusal.error);
      return transport.forward(hostname, port, signal).catch((error: unknown) => {
        if (isWinnodeError(error) && error.exitCode === ExitCode.refused) {
          refusal = { error, until: performance.now() + refusalStandsMs };
        }
        throw error;
      });
    },
    close: () => transport.close(),
  };
}
