import type { ChangeOptions, FileSpec, FolderSpec } from '@winnode/core';
import type { TransferCache } from './cache.js';
import type { HostDownloads } from './host-download.js';

export interface TransferSpec {
  /** Their folders are made as needed. */
  files?: readonly FileSpec[];
  folders?: readonly FolderSpec[];
}

export interface TransferOptions extends ChangeOptions {
  /** Share one among hosts and calls, so that each source is hashed and compressed once. */
  cache?: TransferCache;
  /** The step that progress events name. The default is `transfer`. */
  step?: string;
  /** Files that the host downloads itself. Those that it cannot get are sent as the others are. */
  hostDownloads?: HostDownloads;
}
