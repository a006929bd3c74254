import type { ChangeOptions, FileSpec, FolderSpec, ProxySettings } from '@winnode/core';
import type { TransferCache } from './cache.js';

export interface TransferSpec {
  /** Their folders are made as needed. */
  files?: readonly FileSpec[];
  folders?: readonly FolderSpec[];
}

export interface HostDownload {
  /** A login in it goes only to this address's own origin. */
  url: URL;
  /** A .tar.gz that holds the files at any depth, and otherwise the one file itself. */
  isArchive: boolean;
  /** Each by its path in the transfer, whose source gives the size and the SHA256, and by its name in an archive. */
  files: readonly { path: string; name: string }[];
}

export interface HostDownloads {
  downloads: readonly HostDownload[];
  /** Each download's first address picks its proxy, which must be an http:// one. */
  proxy?: ProxySettings;
  /** How long a server may be silent. The default is 15 seconds. */
  stallTimeoutMs?: number;
  /** Gets a warning for each address whose files have to be sent after all. */
  onFallback: (warning: string) => void;
}

export interface TransferOptions extends ChangeOptions {
  /** Share one among hosts and calls, so that each source is hashed and compressed once. */
  cache?: TransferCache;
  /** The step that progress events name. The default is `transfer`. */
  step?: string;
  /** Files that the host downloads itself. Those that it cannot get are sent as the others are. */
  hostDownloads?: HostDownloads;
}
