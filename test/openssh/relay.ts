import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

/** A loopback port in front of a server, which can misbehave as networks do. */
export class Relay {
  /** What a new connection meets. One that met `silent` stays so. */
  mode: 'open' | 'silent' | 'closing' = 'open';
  upstreamPort: number;
  port = 0;
  accepted = 0;
  bytesFromServer = 0;
  readonly #pairs = new Set<{ client: Socket; server?: Socket }>();
  readonly #listener = createServer({ noDelay: true }, (client) => this.#accept(client));

  private constructor(upstreamPort: number) {
    this.upstreamPort = upstreamPort;
  }

  static async start(upstreamPort: number, port = 0): Promise<Relay> {
    const relay = new Relay(upstreamPort);
    await once(relay.#listener.listen(port, '127.0.0.1'), 'listening');
    relay.port = (relay.#listener.address() as AddressInfo).port;
    return relay;
  }

  get open(): number {
    return this.#pairs.size;
  }

  reset(): void {
    for (const { client } of this.#pairs) client.resetAndDestroy();
  }

  /** Drops every byte of the present connections from now on. */
  silence(): void {
    for (const { client, server } of this.#pairs) {
      client.unpipe().resume();
      server?.unpipe().resume();
    }
  }

  async stop(): Promise<void> {
    for (const { client } of this.#pairs) client.destroy();
    await once(this.#listener.close(), 'close');
  }

  #accept(client: Socket): void {
    this.accepted++;
    const server =
      this.mode === 'open'
        ? connect({ host: '127.0.0.1', port: this.upstreamPort, noDelay: true })
        : undefined;
    const pair = { client, server };
    this.#pairs.add(pair);
    client.on('error', () => undefined);
    client.on('close', () => {
      this.#pairs.delete(pair);
      server?.destroy();
    });
    server?.on('error', () => client.destroy());
    server?.on('data', ({ length }: Buffer) => (this.bytesFromServer += length));
    if (server) client.pipe(server).pipe(client);
    else client.resume();
    if (this.mode === 'closing') client.end('Exceeded MaxStartups\r\n');
  }
}
