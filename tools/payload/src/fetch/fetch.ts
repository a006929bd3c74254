import { existsSync } from 'node:fs';
import { mkdir, rename, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import {
  coreError,
  displayUrl,
  networkOptionsOf,
  withHttpClient,
  type ChangeOptions,
  type NetworkOptions,
} from '@winnode/core';
import { cacheFolder } from '@winnode/core/cache-folder';
import { readLock, writeLock, type PayloadLock } from '../lock-file.js';
import type { PayloadOptions } from '../payload.js';
import { normalizeContainerdVersion, normalizeKubernetesVersion } from '../versions.js';
import { holdingFolder } from './folder-hold.js';
import { hasContent, writingTo } from './local-files.js';
import { optionalParts, type OptionalPart } from './parts.js';
import {
  defaultContainerdVersion,
  releasesFor,
  throughMirror,
  upstreamVersion,
  type Release,
  type ReleaseChoice,
} from './releases.js';
import { stageReleases, type StageOptions } from './stage.js';

export interface FetchOptions extends PayloadOptions, StageOptions, NetworkOptions, ChangeOptions {
  /** The default is a folder for these versions and parts in the user's cache. */
  dir?: string;
  /** A cluster's own version will do: what a distribution adds to it is dropped. */
  kubernetesVersion: string;
  /** The default suits the Kubernetes version. A folder that already holds that version keeps its own. */
  containerdVersion?: string;
  parts?: readonly OptionalPart[];
}

export interface FetchResult {
  dir: string;
  changed: boolean;
  components: PayloadLock['components'];
  /** The addresses that were fetched, or in a dry run would be. */
  downloads: string[];
}

interface FetchPlan {
  lock: PayloadLock | undefined;
  components: PayloadLock['components'];
  needed: Release[];
}

/** Builds a payload folder or brings one up to date. One that is complete and intact needs no network. */
export async function fetchPayload(options: FetchOptions): Promise<FetchResult> {
  const dir = resolve(options.dir ?? cacheFolderFor(choose(options, undefined), options));
  if (existsSync(join(dir, 'kube-node'))) {
    throw coreError('BAD_INPUT', `${dir} is the payload of a WMCO image.`, {
      hint: 'Use it as it is, or name another folder.',
    });
  }
  const describe = ({ components, needed }: FetchPlan): FetchResult => {
    const downloads = needed.map(({ url }) => displayUrl(throughMirror(url, options.mirror)));
    return { dir, changed: needed.length > 0, components, downloads };
  };
  const preview = describe(await planFetch(dir, options));
  if (!preview.changed || options.dryRun) return preview;

  return writingTo(dir, async () => {
    await mkdir(dir, { recursive: true });
    return holdingFolder(dir, options, async () => {
      // Another run may have done the work while this one waited.
      const plan = await planFetch(dir, options);
      if (plan.needed.length > 0) await applyFetch(dir, plan, options);
      return describe(plan);
    });
  });
}

function choose(options: FetchOptions, lock: PayloadLock | undefined): ReleaseChoice {
  const kubernetes = upstreamVersion(normalizeKubernetesVersion(options.kubernetesVersion));
  const kept = lock?.components.kubernetes === kubernetes ? lock.components.containerd : undefined;
  const { containerdVersion = kept ?? defaultContainerdVersion(kubernetes), parts = [] } = options;
  const unknown = parts.find((part) => !optionalParts.includes(part));
  if (unknown !== undefined) {
    throw coreError('BAD_INPUT', `"${unknown}" is not a part that can be fetched.`, {
      hint: `Choose from ${optionalParts.join(', ')}.`,
    });
  }
  return {
    kubernetes,
    containerd: normalizeContainerdVersion(containerdVersion),
    // A part that was fetched before stays, and follows the version.
    parts: optionalParts.filter((part) => parts.includes(part) || lock?.components[part] !== undefined),
  };
}

function cacheFolderFor(
  { kubernetes, containerd, parts }: ReleaseChoice,
  { cacheDir = cacheFolder() }: PayloadOptions,
): string {
  return join(cacheDir, 'payloads', [kubernetes, 'containerd', containerd, ...parts].join('-'));
}

async function planFetch(dir: string, options: FetchOptions): Promise<FetchPlan> {
  const lock = await readLock(dir);
  const choice = choose(options, lock);
  const releases = releasesFor(choice);
  const present = await Promise.all(releases.map((release) => isPresent(release, dir, lock, options.signal)));
  const needed = releases.filter((_, index) => !present[index]);
  const fetched = Object.fromEntries(needed.map(({ component, version }) => [component, version]));
  const { kubernetes, containerd } = choice;
  return { lock, needed, components: { ...lock?.components, ...fetched, kubernetes, containerd } };
}

async function isPresent(
  { component, version, programs }: Release,
  dir: string,
  lock: PayloadLock | undefined,
  signal: AbortSignal | undefined,
): Promise<boolean> {
  // A lock for files gathered by hand gives one version for all of Kubernetes' programs.
  if (!lock || (lock.components[component] ?? lock.components.kubernetes) !== version) return false;
  for (const name of programs) {
    const recorded = lock.files[name];
    if (!recorded || !(await hasContent(join(dir, name), recorded.sha256, signal))) return false;
  }
  return true;
}

/** The folder stays as it was until every download is verified. Files that a user added keep their entries. */
async function applyFetch(
  dir: string,
  { lock, components, needed }: FetchPlan,
  options: FetchOptions,
): Promise<void> {
  const staging = join(dir, '.downloads');
  await mkdir(staging, { recursive: true });
  const staged = await withHttpClient({ ...networkOptionsOf(options), logger: options.logger }, (client) =>
    stageReleases(client, needed, staging, options),
  );
  const files = { ...lock?.files };
  for (const { name, path, sha256, size } of staged) {
    await rename(path, join(dir, name));
    files[name] = { sha256, size };
  }
  await writeLock(dir, { version: 1, components, files });
  await rm(staging, { recursive: true, force: true });
}
