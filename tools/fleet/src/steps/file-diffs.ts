import { printable, redact, windowsPathKey, type FileSpec } from '@winnode/core';
import { changedPaths, type FilesState, type TransferPlan } from '@winnode/transfer';
import { createTwoFilesPatch } from 'diff';
import type { FileDiff } from '../results.js';

/** For each text file that would change. A secret file's content is never shown. */
export function diffFiles(wanted: readonly FileSpec[], files: FilesState, plan: TransferPlan): FileDiff[] {
  const changed = new Set(changedPaths(plan));
  return wanted.flatMap(({ path, source, secret }) => {
    if (!changed.has(path) || !('content' in source)) return [];
    if (secret) return [{ path, diff: `--- ${path}\n+++ ${path}\n[redacted]\n` }];
    const current =
      files.files.find((file) => windowsPathKey(file.path) === windowsPathKey(path))?.text ?? '';
    // Masking comes first, as a diff's prefixes would hide a secret's shape.
    const [before, after] = [current, Buffer.from(source.content).toString()].map((text) => redact(text));
    const patch = createTwoFilesPatch('host', 'wanted', before ?? '', after ?? '');
    return [
      { path, diff: printable(`--- ${path}\n+++ ${path}\n${patch.slice(Math.max(patch.indexOf('@@'), 0))}`) },
    ];
  });
}
