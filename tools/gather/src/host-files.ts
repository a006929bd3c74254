import { formatBytes, isCredentialFile, isWinnodeError, type Host } from '@winnode/core';
import { archiveName, type Collection } from './collection.js';

export type HostReader = <Result>(name: string, args?: Record<string, unknown>) => Promise<Result>;

export interface FileSource {
  host: Host;
  read: HostReader;
  signal: AbortSignal;
}

interface HostFile {
  path: string;
  size: number;
  text?: string;
  problem?: string;
}

export const maxFileBytes = 512 * 1024;
const maxFilesInFolder = 3;

async function readOverSftp(
  { host, signal }: FileSource,
  path: string,
  isFolder: boolean,
): Promise<HostFile[]> {
  const listed = isFolder ? ((await host.files.list(path, { signal })) ?? []) : [];
  // SFTP's listing has no times here. A live log has the shortest name, as rotation adds a suffix.
  const names = listed
    .filter((entry) => !entry.isFolder)
    .map(({ name }) => name)
    .sort((a, b) => a.length - b.length);
  const paths = isFolder ? names.slice(0, maxFilesInFolder).map((name) => `${path}\\${name}`) : [path];
  const files: HostFile[] = [];
  for (const each of paths.filter((candidate) => !isCredentialFile(candidate))) {
    try {
      const bytes = await host.files.read(each, { maxBytes: 32 * maxFileBytes, signal });
      if (bytes)
        files.push({ path: each, size: bytes.length, text: bytes.subarray(-maxFileBytes).toString('utf8') });
    } catch (error) {
      if (!isWinnodeError(error, 'OUTPUT_TOO_LARGE', 'REMOTE_FILE_FAILED')) throw error;
      files.push({ path: each, size: 0, problem: error.message });
    }
  }
  return files;
}

async function readFiles(source: FileSource, path: string, isFolder: boolean): Promise<HostFile[]> {
  const args = { Path: path, MaxBytes: maxFileBytes, ...(isFolder && { MaxFiles: maxFilesInFolder }) };
  try {
    return (await source.read<{ files: HostFile[] }>(isFolder ? 'Get-GatheredLog' : 'Get-GatheredFile', args))
      .files;
  } catch (error) {
    // SFTP still reads where PowerShell is locked down, or the disk is too full to take a script.
    if (!isWinnodeError(error, 'CONSTRAINED_LANGUAGE', 'DISK_FULL', 'REMOTE_FILE_FAILED', 'SCRIPT_CORRUPTED'))
      throw error;
    return readOverSftp(source, path, isFolder);
  }
}

/** Adds one file, or the newest files of a log folder. Of a long file it keeps the end. */
export async function collectFiles(
  into: Collection,
  source: FileSource,
  path: string,
  isFolder: boolean,
): Promise<void> {
  const withheld = 'It holds credentials, which are never gathered.';
  if (isCredentialFile(path)) {
    into.missing.push({ what: path, why: withheld });
    return;
  }
  const files = await into.attempt(path, () => readFiles(source, path, isFolder));
  if (files?.length === 0)
    into.missing.push({ what: path, why: isFolder ? 'It holds no log.' : 'It does not exist.' });
  for (const { path: found, size, text, problem } of files ?? []) {
    if (text === undefined || isCredentialFile(found)) {
      into.missing.push({ what: found, why: problem ?? withheld });
      continue;
    }
    // The first line of a cut file is dropped, as half a secret has no shape to be known by.
    const cut = size > maxFileBytes || Buffer.byteLength(text) >= maxFileBytes;
    const kept = cut
      ? `[only the last ${formatBytes(maxFileBytes)} are here]\n${text.replace(/^[^\n]*\n?/, '')}`
      : text;
    const name = found.replace(':', '').split('\\').map(archiveName).join('/');
    into.entries.push({ path: `${isFolder ? 'logs' : 'files'}/${name}`, text: kept });
  }
}
