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
    run.warnOnce(
      "No program of the payload has a download address, so all are sent over SSH. OpenShift's have no public one, and others need their version in the lock.",
    );
  return (
    downloads && {
      downloads,
      proxy: spec.proxy,
      onFallback: (warning) => run.warn(warning),
    }
  );
}
