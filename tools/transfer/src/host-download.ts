// Files that the host downloads itself, in the same call that receives the others.
import { unescape } from 'node:querystring';
import {
  basicAuthorizationOf,
  displayUrl,
  isMapping,
  parseHttpUrl,
  printable,
  selectProxy,
  sha256,
  windowsPathKey,
  type Host,
  type HostCall,
  type ProxySettings,
} from '@winnode/core';
import downloadScript from '../../../powershell/transfer/files-download.ps1';
import httpScript from '../../../powershell/transfer/http.ps1';
import type { SourceFile } from './describe.js';
import { temporaryPath } from './layout.js';
import type { TransferOptions } from './options.js';

const defaultStallTimeoutMs = 15_000;
const archiveAllowanceBytes = 64 * 1024 * 1024;

export interface DownloadFailure {
  download: number;
  reason: string;
}

interface DownloadProgress {
  download: number;
  bytes: number;
}

export function isDownloadProgress(update: unknown): update is DownloadProgress {
  return isMapping(update) && 'download' in update;
}

/** What a delivery adds to its call. */
export interface DownloadOrder extends Pick<HostCall, 'scripts'> {
  /** Of the files, once unpacked. */
  bytes: number;
  files: ReadonlySet<SourceFile>;
  terms: object;
  onProgress: (progress: DownloadProgress) => void;
  warn: (failures: readonly DownloadFailure[]) => void;
}

const sum = (values: readonly number[]): number => values.reduce((total, value) => total + value, 0);
const withoutLogin = ({ origin, pathname, search }: URL): string => origin + pathname + search;

/** It holds for the download's redirects too. */
function proxyFor(url: URL, settings: ProxySettings): object | null {
  const proxy = selectProxy(url, settings);
  if (!proxy) return null;
  const { protocol, host, username, password } = proxy;
  // Unlike decodeURIComponent, unescape lets a bare % in a password stand for itself.
  return { url: `${protocol}//${host}`, user: unescape(username), password: unescape(password) };
}

/** Undefined if none of the files has an address. */
export function orderDownloads(
  host: Host,
  files: readonly SourceFile[],
  { hostDownloads, onProgress, step = 'transfer' }: TransferOptions,
): DownloadOrder | undefined {
  if (!hostDownloads) return undefined;
  const { downloads, proxy = {}, stallTimeoutMs = defaultStallTimeoutMs, onFallback } = hostDownloads;
  const indexes = new Map(files.map(({ path }, index) => [windowsPathKey(path), index]));
  const wanted = downloads.flatMap(({ url, isArchive, files: listed }) => {
    const members = listed.flatMap(({ path, name }) => {
      const index = indexes.get(windowsPathKey(path));
      return index === undefined ? [] : [{ index, name, file: files[index]! }];
    });
    return members.length > 0 ? [{ url: parseHttpUrl(url, 'The download'), isArchive, members }] : [];
  });
  if (wanted.length === 0) return undefined;
  const sizes = wanted.map(({ members }) => sum(members.map(({ file }) => file.size)));
  return {
    bytes: sum(sizes),
    onProgress({ download, bytes }) {
      const done = sum(sizes.slice(0, download)) + Math.min(bytes, sizes[download]!);
      onProgress?.({ type: 'bytes', host: host.name, step, done, total: sum(sizes) });
    },
    scripts: [httpScript, downloadScript],
    files: new Set(wanted.flatMap(({ members }) => members.map(({ file }) => file))),
    terms: {
      downloads: wanted.map(({ url, isArchive, members }, index) => {
        const { path } = members[0]!.file;
        const size = sizes[index]!;
        return {
          index,
          origin: url.origin,
          url: withoutLogin(url),
          login: basicAuthorizationOf(url) ?? '',
          proxy: proxyFor(url, proxy),
          archive: isArchive ? temporaryPath({ path, sha256: sha256(url.pathname) }) : '',
          // Nothing pins an archive's size, and it may hold programs that are not wanted.
          maxBytes: isArchive ? size + archiveAllowanceBytes : size,
          members: members.map((member) => ({ index: member.index, name: member.name })),
        };
      }),
      stallTimeoutMs,
    },
    warn(failures) {
      for (const { download, reason } of failures) {
        const { url, members } = wanted[download]!;
        const names = members.map(({ name }) => name).join(', ');
        const why = printable(reason).trim().replace(/\.$/, '');
        onFallback(`Sending ${names} over SSH, as the host could not download ${displayUrl(url)}: ${why}.`);
      }
    },
  };
}
