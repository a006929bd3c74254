import { messageOf, readText } from '@winnode/core';
import type { ConnectOptions } from '../options.js';
import type { HostSettings } from '../resolve/host-settings.js';
import { isMissing, warnOnce } from '../resolve/local-files.js';
import { parseCertificate, type Certificate } from './certificate.js';
import type { KeyFile } from './key-files.js';

export interface UserCertificate extends Certificate {
  /** Starts a sentence. */
  label: string;
}

/** Those of CertificateFile, and any `KEY-cert.pub` beside a key. They are short-lived, so each login reads them anew. */
export async function readUserCertificates(
  keyFiles: readonly KeyFile[],
  settings: HostSettings,
  options: ConnectOptions,
): Promise<UserCertificate[]> {
  const places = [
    ...settings.all('certificatefile').map((directive) => ({
      directive,
      path: settings.expand(directive, settings.wordOf(directive)),
    })),
    ...keyFiles.flatMap(({ source }) =>
      'path' in source ? [{ directive: undefined, path: `${source.path}-cert.pub` }] : [],
    ),
  ];
  const certificates: UserCertificate[] = [];
  for (const { directive, path } of places) {
    const label = `The certificate ${path}`;
    try {
      const [, base64 = ''] =
        /-cert-v01@openssh\.com\s+(\S+)/.exec(await readText({ path }, 'The file')) ?? [];
      const certificate = parseCertificate(Buffer.from(base64, 'base64'));
      if (!certificate) throw new Error(`${path} is not a certificate for an RSA, ECDSA or Ed25519 key.`);
      certificates.push({ ...certificate, label });
    } catch (error) {
      if (directive) warnOnce(options, `${directive.where} is not used. ${messageOf(error)}`);
      else if (!isMissing(error)) warnOnce(options, `${messageOf(error)} It is not used.`);
    }
  }
  return certificates;
}
