import { posix } from 'node:path';
import { displayUrl, isPassingStatus, type HttpClient, type WinnodeError } from '@winnode/core';
import { payloadError } from '../errors.js';

export const defaultRetryForMs = 20_000;
const maxChecksumBytes = 1024 * 1024;

export function refusedDownload(client: HttpClient, url: URL, status: number): WinnodeError {
  let hint: string | undefined;
  if (isPassingStatus(status)) hint = 'The server is failing or busy. Run the command again to resume.';
  else if (status === 401 || status === 403)
    hint = 'Check the credentials for the mirror, and what any proxy allows.';
  return payloadError(
    'DOWNLOAD_FAILED',
    `${displayUrl(url)}, asked ${client.describeRoute(url)}, answered ${status}.`,
    {
      hint,
      retryable: isPassingStatus(status),
      details: { url: displayUrl(url), status },
    },
  );
}

function digestInRelease(text: string, fileName: string): string | undefined {
  try {
    const { assets } = JSON.parse(text) as { assets: { name: string; digest: string | null }[] };
    return /^sha256:([0-9a-f]{64})$/.exec(assets.find(({ name }) => name === fileName)?.digest ?? '')?.[1];
  } catch {
    return undefined;
  }
}

/** Reads a hash that stands alone, the line for a file in the output of sha256sum, or GitHub's JSON for a release. */
export function checksumIn(text: string, fileName: string): string | undefined {
  if (text.trimStart().startsWith('{')) return digestInRelease(text, fileName);
  const lines = text
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean);
  for (const line of lines) {
    const [, hash, path] = /^([\da-f]{64})(?:\s+\*?(\S.*))?$/i.exec(line) ?? [];
    const isMeant = path === undefined ? lines.length === 1 : path.split(/[/\\]/).at(-1) === fileName;
    if (hash !== undefined && isMeant) return hash.toLowerCase();
  }
  return undefined;
}

export async function fetchChecksum(
  client: HttpClient,
  checksumUrl: URL,
  fileUrl: URL,
  { signal, retryForMs = defaultRetryForMs }: { signal?: AbortSignal; retryForMs?: number },
): Promise<string> {
  const { status, body } = await client.request(checksumUrl, {
    signal,
    retryForMs,
    maxBytes: maxChecksumBytes,
  });
  if (status !== 200) throw refusedDownload(client, checksumUrl, status);
  const fileName = posix.basename(fileUrl.pathname);
  const checksum = checksumIn(body.toString(), fileName);
  if (checksum !== undefined) return checksum;
  throw payloadError('DOWNLOAD_FAILED', `${displayUrl(checksumUrl)} holds no SHA256 for ${fileName}.`, {
    hint: 'Open that address. A mirror or a proxy may be answering with a page of its own.',
  });
}
