// A mirror of the makers' release addresses on loopback. Hosts reach it directly, and not over the shaped link.
import { readFileSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { ServerOptions } from 'node:https';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { create } from 'tar';
import { startWebServer, type WebServer } from '../support/web-server.js';

/** `serve` answers as the mirror would have. */
export type MirrorHook = (request: IncomingMessage, response: ServerResponse, serve: () => void) => void;

export interface Mirror extends WebServer {
  intercept(hook: MirrorHook | undefined): void;
  /** The bytes at a release's path. */
  read(path: string): Promise<Buffer | undefined>;
}

interface Lock {
  components: Record<string, string>;
  files: Record<string, { sha256: string }>;
}

/** Makes .NET in a lab's scripts trust a CA, which the model's Cert: drive cannot. Call it before any script runs. */
export function trustInDotnet(labDir: string, pem: string): void {
  writeFileSync(join(labDir, 'pwsh', 'roots.pem'), pem);
}

/** It publishes what the payload folder holds at the time of each request, under the versions in its lock. */
export async function startMirror(
  payload: string,
  tls?: ServerOptions,
  address?: `127.${string}`,
): Promise<Mirror> {
  const published = new Map<string, Promise<Buffer>>();
  let hook: MirrorHook | undefined;

  async function read(path: string): Promise<Buffer | undefined> {
    const { components, files } = JSON.parse(
      readFileSync(join(payload, 'payload.lock.json'), 'utf8'),
    ) as Lock;
    const { kubernetes, containerd } = components;
    const once = (names: string[], make: () => Promise<Buffer>): Promise<Buffer> => {
      const key = JSON.stringify([path, names.map((name) => files[name]?.sha256)]);
      if (!published.has(key)) published.set(key, make());
      return published.get(key)!;
    };
    const program = ['kubelet.exe', 'kube-log-runner.exe', 'kube-proxy.exe'].find(
      (name) => name in files && path === `/release/${kubernetes}/bin/windows/amd64/${name}`,
    );
    if (program) return once([program], () => readFile(join(payload, program)));
    if (
      path !==
      `/containerd/containerd/releases/download/v${containerd}/containerd-${containerd}-windows-amd64.tar.gz`
    )
      return undefined;
    const names = ['containerd-shim-runhcs-v1.exe', 'containerd.exe', 'ctr.exe'].filter(
      (name) => name in files,
    );
    return once(names, () =>
      buffer(create({ cwd: payload, prefix: 'bin', gzip: true, portable: true }, names)),
    );
  }

  async function serve({ url = '', headers }: IncomingMessage, response: ServerResponse): Promise<void> {
    const content = await read(url);
    if (!content) return void response.writeHead(404).end();
    const from = /^bytes=(\d+)-$/.exec(headers.range ?? '')?.[1];
    const [start, { length }] = [Number(from ?? 0), content];
    if (start >= length) return void response.writeHead(416, { 'content-range': `bytes */${length}` }).end();
    if (from) response.setHeader('content-range', `bytes ${start}-${length - 1}/${length}`);
    response.writeHead(from ? 206 : 200, { 'content-length': length - start }).end(content.subarray(start));
  }

  const server = await startWebServer(
    (request, response) => {
      const answer = (): void => void serve(request, response).catch(() => response.destroy());
      if (hook) hook(request, response, answer);
      else answer();
    },
    tls,
    address,
  );
  return { ...server, read, intercept: (given) => void (hook = given) };
}
