import { payloadOrigins } from '@winnode/payload';
import type { NodeSpec } from '@winnode/render';
import type { HostDownload } from '@winnode/transfer';
import type { LocalInput } from '../session/io.js';

/** The addresses of a node's programs. Undefined unless its host is to download them. */
export function downloadsFor({ payload, sources }: LocalInput, spec: NodeSpec): HostDownload[] | undefined {
  if (!payload || !sources.downloadOnHost) return undefined;
  return payloadOrigins(payload, sources).map(({ url, isArchive, files }) => ({
    url,
    isArchive,
    files: spec.files.flatMap(({ path, source }) => {
      const program = files.find((file) => 'path' in source && file.path === source.path);
      return program ? [{ path, name: program.name }] : [];
    }),
  }));
}
