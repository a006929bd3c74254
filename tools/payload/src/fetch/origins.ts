// Where a payload's programs can be downloaded again.
import { findPayloadFile, type Payload, type PayloadFile } from '../payload.js';
import { releasesOfLock, throughMirror } from './releases.js';

export interface PayloadOrigin {
  /** It holds the mirror's login, if that has one. */
  url: URL;
  /** A .tar.gz that holds the files at any depth, and otherwise the one file itself. */
  isArchive: boolean;
  files: PayloadFile[];
}

export function checkMirror(mirror: string | undefined): void {
  throughMirror('https://dl.k8s.io/release', mirror);
}

/** By the lock's versions. Only its hashes can tell whether an address really has these bytes. */
export function payloadOrigins(payload: Payload, { mirror }: { mirror?: string } = {}): PayloadOrigin[] {
  // OpenShift's programs are Red Hat's own builds, which no release address has.
  if (findPayloadFile(payload, 'hybrid-overlay-node.exe')) return [];
  return releasesOfLock(payload.components).flatMap(({ url, isArchive, programs }) => {
    const files = programs.flatMap((name) => findPayloadFile(payload, name) ?? []);
    return files.length > 0 ? [{ url: throughMirror(url, mirror), isArchive, files }] : [];
  });
}
