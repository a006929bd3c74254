import type { Socket } from 'node:net';
import { unescape } from 'node:querystring';
import { messageOf } from '../errors.js';
import { raceAbort } from '../waiting.js';
import { ProxyRefusal } from './failures.js';
import { hostOf, portOf } from './url.js';

/** As in Go, the proxy resolves the name under socks5:// too. */
export async function openSocksTunnel(
  socket: Socket,
  url: URL,
  proxy: URL,
  signal: AbortSignal,
): Promise<void> {
  const { SocksClient } = await import('socks');
  const login = { userId: unescape(proxy.username), password: unescape(proxy.password) };
  const opening = SocksClient.createConnection({
    command: 'connect',
    existing_socket: socket,
    proxy: { type: 5, host: hostOf(proxy), port: portOf(proxy), ...login },
    destination: { host: hostOf(url), port: portOf(url) },
  });
  // The library's error is not kept as the cause, since it holds the password.
  await raceAbort(opening, signal).catch((error: unknown) => {
    const words = messageOf(error);
    if (/authentication/i.test(words)) throw new ProxyRefusal(407, 'that it wants another login');
    if (words.endsWith('NotAllowed')) throw new ProxyRefusal(403, 'that this is not allowed');
    // ssh -D gives no reason, and only closes the connection.
    throw new ProxyRefusal(502, `that it could not connect (${words})`);
  });
}
