import { join } from 'node:path';
import { isWinnodeError, sha256OfFile, throwIfAborted } from '@winnode/core';
import { payloadError } from './errors.js';
import { readFolder, type PayloadFolder } from './folder.js';
import { isSameLock, lockFileName, readLock, writeLock, type PayloadLock } from './lock-file.js';
import type { PayloadOptions } from './payload.js';
import { normalizeContainerdVersion, normalizeKubernetesVersion, readProgramVersion } from './versions.js';

export interface LockOptions extends PayloadOptions {
  kubernetesVersion?: string;
  containerdVersion?: string;
  /** The versions of other parts, such as `kube-log-runner`. */
  components?: Record<string, string>;
  dryRun?: boolean;
}

export interface LockResult {
  lock: PayloadLock;
  path: string;
  changed: boolean;
}

export async function readFolderLock({ dir, cache }: PayloadFolder): Promise<PayloadLock | undefined> {
  return (cache === undefined ? undefined : await readLock(cache)) ?? readLock(dir);
}

export async function buildLock(
  folder: PayloadFolder,
  previous: PayloadLock | undefined,
  options: LockOptions,
): Promise<PayloadLock> {
  const files: PayloadLock['files'] = {};
  for (const { name, path, size } of folder.files.values()) {
    files[name] = { sha256: await sha256OfFile(path, options.signal), size };
  }

  const versionOf = async (component: 'kubernetes' | 'containerd', program: string): Promise<string> => {
    const file = folder.files.get(program);
    if (!file) throw payloadError('PAYLOAD_INCOMPLETE', `The payload ${folder.dir} has no ${program}.`);
    const given = options[`${component}Version`];
    if (given !== undefined) return given;
    const recorded = previous?.components[component];
    const unchanged = previous?.files[file.name]?.sha256 === files[file.name]?.sha256;
    if (recorded !== undefined && unchanged) return recorded;
    // The recorded version describes the old file, so a replaced program speaks for itself first.
    const stamped = await readProgramVersion(file.path, options.signal).catch(() => undefined);
    throwIfAborted(options.signal);
    if (stamped !== undefined) return stamped;
    if (recorded === undefined) {
      throw payloadError('PAYLOAD_VERSION_UNKNOWN', `Cannot read a version from ${file.path}.`, {
        hint: `Run \`winnode payload lock ${folder.dir} --${component}-version VERSION\`.`,
      });
    }
    options.logger?.warn(`${program} changed but keeps ${recorded}. Correct it with --${component}-version.`);
    return recorded;
  };

  // A version recorded for an earlier file, such as kube-log-runner's, says nothing of its successor.
  const stillTrue = Object.entries(previous?.components ?? {}).filter(
    ([name]) => previous?.files[`${name}.exe`]?.sha256 === files[`${name}.exe`]?.sha256,
  );
  const components = {
    ...Object.fromEntries(stillTrue),
    ...options.components,
    kubernetes: normalizeKubernetesVersion(await versionOf('kubernetes', 'kubelet.exe')),
    containerd: normalizeContainerdVersion(await versionOf('containerd', 'containerd.exe')),
  };
  // An upgrade by hand may have replaced the kubelet alone. A WMCO image pairs the two itself.
  const proxy = folder.cache === undefined ? folder.files.get('kube-proxy.exe') : undefined;
  const proxyVersion = proxy && (await readProgramVersion(proxy.path, options.signal));
  const isSkewed = proxyVersion !== undefined && proxyVersion !== components.kubernetes;
  return {
    version: 1,
    components: { ...(isSkewed && { 'kube-proxy': proxyVersion }), ...components },
    files,
  };
}

/** Records the versions and checksums of the programs in `dir` and the archives in its `images`. */
export async function lockPayload(dir: string, options: LockOptions = {}): Promise<LockResult> {
  const folder = await readFolder(dir, options);
  const previous = await readFolderLock(folder);
  const lock = await buildLock(folder, previous, options);
  const result = { lock, path: join(folder.dir, lockFileName), changed: !isSameLock(previous, lock) };
  if (options.dryRun) return result;
  if (folder.cache !== undefined) await writeLock(folder.cache, lock);
  try {
    return { ...result, changed: await writeLock(folder.dir, lock) };
  } catch (error) {
    if (folder.cache === undefined || !isWinnodeError(error, 'OUTPUT_UNWRITABLE')) throw error;
    return { ...result, path: join(folder.cache, lockFileName) };
  }
}
