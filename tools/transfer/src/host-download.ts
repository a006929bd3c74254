// Files that the host downloads itself, in the same call that receives the others.
import {
  basicAuthorizationOf,
  displayUrl,
  isMapping,
  parseCertificates,
  parseHttpUrl,
  printable,
  selectProxy,
  sha256,
  windowsPathKey,
  type Host,
  type HostCall,
  type ProxySettings,
} from '@winnode/core';
import socketsScript from '../../../powershell/core/sockets.ps1';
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

/** The host applies the no-proxy list itself, as only it sees where a redirect leads. */
function proxyTerms(url: string, { httpProxy, httpsProxy }: ProxySettings): object | null {
  const chosen = selectProxy(url, { httpProxy, httpsProxy });
  if (!chosen) return null;
  const proxy = parseHttpUrl(chosen, "The host's proxy");
  return { url: proxy.origin, login: basicAuthorizationOf(proxy) ?? '' };
}

/** Undefined if none of the files has an address. */
export function orderDownloads(
  host: Host,
  files: readonly SourceFile[],
  { hostDownloads, onProgress, step = 'transfer' }: TransferOptions,
): DownloadOrder | undefined {
  if (!hostDownloads) return undefined;
  const {
    downloads,
    proxy = {},
    trustedCas = [],
    stallTimeoutMs = defaultStallTimeoutMs,
    onFallback,
  } = hostDownloads;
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
    scripts: [socketsScript, httpScript, downloadScript],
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
          archive: isArchive ? temporaryPath({ path, sha256: sha256(url.pathname) }) : '',
          // Nothing pins an archive's size, and it may hold programs that are not wanted.
          maxBytes: isArchive ? size + archiveAllowanceBytes : size,
          members: members.map((member) => ({ index: member.index, name: member.name })),
        };
      }),
      httpProxy: proxyTerms('http://host', proxy),
      httpsProxy: proxyTerms('https://host', proxy),
      noProxy: (proxy.noProxy ?? '')
        .toLowerCase()
        .split(/[\s,;]+/)
        .filter(Boolean),
      trustedCas: trustedCas
        .flatMap((pem) => parseCertificates(pem, 'A trusted CA'))
        .map(({ raw }) => raw.toString('base64')),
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
