// Mirrors and logins, as containerd can take them: for a whole registry at a time.
import type { FileSpec } from '@winnode/core';
import { normalizeImageReference } from '@winnode/payload';
import { stringify } from 'smol-toml';
import type { NodeContext } from '../node-context.js';
import { credentialsFor } from '../pull-secret.js';
import { repositoryShape, type MirrorRule } from '../settings.js';
import { compareMinor, unique } from '../values.js';

interface Registry {
  /** By URL, in the order of trying. */
  mirrors: Map<string, { resolvesTags: boolean; auth: string | undefined }>;
  neverContact: boolean;
}

/** For each host that containerd dials, `user:password` in base64. */
export type Logins = Record<string, string>;

function splitRepository(text: string): { scheme: string; host: string; path: string } {
  const [, scheme = 'https://', host = '', path = ''] = /^(https?:\/\/)?([^/]*)(.*?)\/?$/.exec(text) ?? [];
  return { scheme, host: host.toLowerCase(), path };
}

const hostOf = (text: string): string => splitRepository(text).host;
const endpointOf = (host: string): string => (host === 'docker.io' ? 'registry-1.docker.io' : host);

/** containerd can put a prefix before a repository's path, but cannot rename it. */
function mirrorUrl(source: string, mirror: string): string | undefined {
  const sourcePath = splitRepository(source).path;
  const { scheme, host, path } = splitRepository(mirror);
  if (!repositoryShape.test(source) || !path.endsWith(sourcePath)) return undefined;
  const prefix = path.slice(0, path.length - sourcePath.length).replace(/^\/v2(?=\/|$)/, '');
  return `${scheme}${endpointOf(host)}/v2${prefix}`;
}

function rulesOf({ cluster, settings }: NodeContext): MirrorRule[] {
  return [...(settings.registries ?? []), ...(cluster.registries ?? [])];
}

function collectRegistries(context: NodeContext): Map<string, Registry> {
  const registries = new Map<string, Registry>();
  for (const { source, mirrors, digestOnly, neverContactSource = false } of rulesOf(context)) {
    if (mirrors.length === 0 || !repositoryShape.test(source)) continue;
    const registry: Registry = registries.get(hostOf(source)) ?? { mirrors: new Map(), neverContact: false };
    registry.neverContact ||= neverContactSource;
    for (const mirror of mirrors) {
      const url = mirrorUrl(source, mirror);
      if (url === undefined) continue;
      const earlier = registry.mirrors.get(url);
      registry.mirrors.set(url, {
        resolvesTags: !digestOnly || earlier?.resolvesTags === true,
        // The kubelet passes on only the source registry's credentials.
        auth: credentialsFor(context.credentials, mirror) ?? earlier?.auth,
      });
    }
    if (registry.neverContact || registry.mirrors.size > 0) registries.set(hostOf(source), registry);
  }
  return registries;
}

function sandboxRepository({ sandboxImage }: NodeContext): string {
  return normalizeImageReference(sandboxImage).replace(/[:@][^/]*$/, '');
}

/** containerd pulls the sandbox image by itself, without the kubelet's credentials. */
export function sandboxLogin(context: NodeContext): Logins {
  const repository = sandboxRepository(context);
  const auth = credentialsFor(context.credentials, repository);
  return auth === undefined ? {} : { [endpointOf(hostOf(repository))]: auth };
}

/** From 2.1 on, a header in hosts.toml also reaches a registry's token service. */
function logsInByHeader({ payload }: NodeContext): boolean {
  return compareMinor(payload.components.containerd, '2.1') >= 0;
}

/** For containerd's own config, where headers are not enough. 2.4 is to drop that table. */
export function configLogins(context: NodeContext): Logins {
  if (logsInByHeader(context)) return {};
  const registries = collectRegistries(context);
  // No pod starts without the sandbox image, so where logins compete its own come first.
  const ofSandbox = registries.get(hostOf(sandboxRepository(context))) ?? [];
  const logins = new Map(Object.entries(sandboxLogin(context)));
  for (const [url, { auth }] of [ofSandbox, ...registries.values()]
    .flat()
    .flatMap(({ mirrors }) => [...mirrors])) {
    const host = hostOf(url);
    if (auth === undefined) continue;
    if (!logins.has(host)) logins.set(host, auth);
    if (logins.get(host) === auth) continue;
    context.warn(
      `The pull secret has several logins for ${host}, but containerd before 2.1 can show only one to its token service.`,
    );
  }
  return Object.fromEntries(logins);
}

function warnOfSkippedRules(context: NodeContext, registries: Map<string, Registry>): void {
  const { warn } = context;
  const skipped = rulesOf(context).filter(({ source, mirrors }) =>
    mirrors.some((mirror) => !mirrorUrl(source, mirror)),
  );
  if (skipped.length === 0) return;
  warn(
    `containerd cannot use mirrors that rename a repository or match a wildcard, so it skips those of ` +
      `${unique(skipped.map(({ source }) => source)).join(', ')}.`,
  );
  for (const host of unique(
    skipped.filter((rule) => rule.neverContactSource).map(({ source }) => hostOf(source)),
  )) {
    const mirrors = registries.get(host)?.mirrors;
    if (!mirrors) {
      warn(`containerd cannot block ${host}, so the node may contact it although a rule forbids that.`);
      continue;
    }
    const effect =
      mirrors.size > 0 ? `pulls all of ${host} only from its other mirrors` : `can pull nothing from ${host}`;
    const sandbox =
      host === hostOf(sandboxRepository(context))
        ? ' That includes the sandbox image, which every pod needs.'
        : '';
    warn(
      `A rule forbids its source, and containerd blocks only whole registries, so the node ${effect}.${sandbox}`,
    );
  }
}

const headerOf = (auth: string | undefined): object | undefined =>
  auth === undefined ? undefined : { header: { authorization: `Basic ${auth}` } };

function hostsToml(host: string, { mirrors, neverContact }: Registry, ownAuth: string | undefined): string {
  const entries = [...mirrors].map(([url, { resolvesTags, auth }]): [string, object] => [
    url,
    { capabilities: resolvesTags ? ['pull', 'resolve'] : ['pull'], override_path: true, ...headerOf(auth) },
  ]);
  // With no server named, containerd falls back to the source. It pulls nothing from a server that may only be pushed to.
  const [server, settings] = entries.at(-1) ?? [`https://${endpointOf(host)}`, { capabilities: ['push'] }];
  // containerd 1.7 ignores a file with no host table, so even an empty one is written.
  return stringify({
    ...(neverContact ? { server, ...settings } : headerOf(ownAuth)),
    host: Object.fromEntries(entries),
  });
}

/** A hosts.toml for each registry that has mirrors, is blocked or needs a login. containerd reads them anew at each pull. */
export function registryFiles(context: NodeContext): FileSpec[] {
  const registries = collectRegistries(context);
  warnOfSkippedRules(context, registries);
  const sandboxHost = hostOf(sandboxRepository(context));
  const [sandboxAuth] = logsInByHeader(context) ? Object.values(sandboxLogin(context)) : [];
  if (sandboxAuth && !registries.has(sandboxHost))
    registries.set(sandboxHost, { mirrors: new Map(), neverContact: false });

  return [...registries].map(([host, registry]) => {
    const content = hostsToml(host, registry, host === sandboxHost ? sandboxAuth : undefined);
    // containerd's spelling of a port, since a folder's name cannot hold a colon.
    const folder = host.replace(/:(\d+)$/, '_$1_');
    return {
      path: `${context.profile.paths.registries}\\${folder}\\hosts.toml`,
      source: { content },
      secret: /^authorization = /m.test(content),
    };
  });
}
