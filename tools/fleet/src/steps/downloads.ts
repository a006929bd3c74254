// The part of the step `files` that a host does itself, with `downloadOnHost`.
import { displayUrl } from '@winnode/core';
import type { HostDownloads, PlannedFile } from '@winnode/transfer';
import type { Io } from '../session/io.js';
import type { WantedNode } from '../survey/want.js';

/** The end of a file's line in the plan. */
export function describeDownload({ downloads }: WantedNode, { path, state }: PlannedFile): string {
  const download = downloads?.find(({ files }) => files.some((file) => file.path === path));
  return download && state !== 'exposed' ? `, to be downloaded from ${displayUrl(download.url)}` : '';
}

export function hostDownloadsOf({ run }: Io, { downloads, spec }: WantedNode): HostDownloads | undefined {
  if (downloads?.length === 0)
    run.warnOnce("OpenShift's programs have no public download, so they are sent over SSH.");
  return (
    downloads && {
      downloads,
      proxy: spec.proxy,
      onFallback: (warning) => run.warn(warning),
    }
  );
}
