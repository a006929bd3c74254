import { createHash } from 'node:crypto';
import { coreError, messageOf, printable, type Logger, type WinnodeError } from '@winnode/core';
import type { ServerHostKeyAlgorithm } from 'ssh2';
import { connectError } from '../errors.js';
import type { HostKeyPolicy } from '../options.js';
import { matchesWildcard } from '../resolve/patterns.js';
import { flawOf, isSignedByItsAuthority, keyTypeFor, type Certificate } from './certificate.js';
import type { KnownHosts, KnownKey } from './known-hosts.js';
import { keyTypeOf } from './ssh-wire.js';

interface HostKeyRules {
  label: string;
  policy: HostKeyPolicy;
  fingerprint: string | undefined;
  knownHosts: KnownHosts;
  /** In the order of preference. */
  algorithms: readonly ServerHostKeyAlgorithm[];
  /** Whether a CA may sign with this algorithm. */
  allowsAuthority: (algorithm: string) => boolean;
}

function fingerprintOf(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}

function placeOf({ path, line }: KnownKey): string {
  return `line ${line} of ${path ?? 'known_hosts'}`;
}

export function parseFingerprint(text: string): string {
  const [, digest] = /^SHA256:([a-z0-9+/]{43})=?$/i.exec(text.trim()) ?? [];
  if (digest) return `SHA256:${digest}`;
  throw coreError(
    'BAD_INPUT',
    `The host key "${printable(text.slice(0, 80))}" is not a SHA256 fingerprint.`,
    {
      hint: 'On the host, ssh-keygen -lf C:\\ProgramData\\ssh\\ssh_host_ed25519_key.pub prints it.',
    },
  );
}

/** Judges one hop's host key. The first that it accepts is the only one for all later logins. */
export class HostKeyCheck {
  readonly #rules: HostKeyRules;
  #pinned: Buffer | undefined;
  /** The key that a CA vouches for. */
  #certified: Buffer | undefined;
  #showedUnlistedKey = false;
  readonly #typesWithOtherFingerprint = new Set<string>();
  /** Set while a given fingerprint has matched none of the keys seen. It may belong to a key of another type. */
  fingerprintMismatch: WinnodeError | undefined;

  constructor(rules: HostKeyRules) {
    this.#rules = rules;
  }

  /** A server has a key of each type and shows the first that we ask for, so known types go first. */
  get algorithms(): ServerHostKeyAlgorithm[] {
    const { keys, portlessKeys } = this.#rules.knownHosts;
    const listed = (keys.length > 0 ? keys : portlessKeys).map(({ key }) => key);
    const only = this.#pinned ?? this.#certified;
    const knownTypes = (only ? [only] : listed).map(keyTypeOf);
    const rank = (algorithm: string): number => (knownTypes.includes(keyTypeFor(algorithm)) ? 0 : 1);
    return this.#rules.algorithms
      .filter((algorithm) => !this.#typesWithOtherFingerprint.has(keyTypeFor(algorithm)))
      .sort((first, second) => rank(first) - rank(second));
  }

  /** Asking for a certificate costs a connection, so a key that known_hosts lists is tried first. */
  get needsCertificate(): boolean {
    const { policy, fingerprint, knownHosts } = this.#rules;
    if (this.#pinned ?? this.#certified ?? fingerprint ?? policy === 'off') return false;
    const listed = knownHosts.keys.length + knownHosts.portlessKeys.length;
    return knownHosts.authorities.length > 0 && (listed === 0 || this.#showedUnlistedKey);
  }

  /** Why the certificate is refused, if it is. Text in its place says why the server gave none. */
  judgeCertificate(certificate: Certificate | string): WinnodeError | undefined {
    const { label, knownHosts } = this.#rules;
    const parts =
      typeof certificate === 'string' ? [] : [certificate.authority, certificate.key, certificate.blob];
    const revoked = knownHosts.revoked.find((entry) => parts.some((part) => part.equals(entry.key)));
    if (revoked) {
      return connectError(
        'HOST_KEY_REVOKED',
        `The certificate of ${label} is revoked at ${placeOf(revoked)}.`,
      );
    }
    if (typeof certificate === 'string') return this.#withoutCertificate(certificate);
    const flaw = this.#flawOf(certificate);
    if (flaw) return this.#withoutCertificate(`has a certificate that ${flaw}`);
    this.#certified = certificate.key;
    return undefined;
  }

  /** Why the key is refused, if it is. */
  judge(key: Buffer): WinnodeError | undefined {
    const { label, policy, fingerprint, knownHosts } = this.#rules;
    const subject = `The host key of ${label}, ${fingerprintOf(key)},`;
    if (this.#pinned) {
      if (this.#pinned.equals(key)) return undefined;
      return connectError('HOST_KEY_CHANGED', `${subject} has changed since the first login of this run.`);
    }
    const revoked = knownHosts.revoked.find((entry) => entry.key.equals(key));
    if (revoked) return connectError('HOST_KEY_REVOKED', `${subject} is revoked at ${placeOf(revoked)}.`);
    if (fingerprint !== undefined) {
      if (fingerprint === fingerprintOf(key)) return undefined;
      this.#typesWithOtherFingerprint.add(keyTypeOf(key));
      return (this.fingerprintMismatch ??= connectError(
        'HOST_KEY_CHANGED',
        `${subject} is not ${fingerprint}.`,
        {
          hint: "Compare --host-key with the machine's own fingerprint. If it is right, another machine is answering.",
        },
      ));
    }
    if (policy === 'off' || knownHosts.keys.some((entry) => entry.key.equals(key))) return undefined;
    if (this.#certified?.equals(key)) return undefined;
    if (knownHosts.authorities.length > 0 && this.#entriesFor(key).length === 0) {
      this.#showedUnlistedKey = true;
      return this.#withoutCertificate('shows another key than the one in its certificate');
    }
    const [other] = knownHosts.keys;
    if (other) {
      const removal = `ssh-keygen -R "${knownHosts.name}" -f "${other.path}"`;
      return connectError('HOST_KEY_CHANGED', `${subject} has changed from the one at ${placeOf(other)}.`, {
        hint:
          other.path && `If the machine was rebuilt, run: ${removal}. If not, another machine is answering.`,
      });
    }
    if (policy === 'accept-new' || this.#entriesFor(key).length > 0) return undefined;
    return connectError('HOST_KEY_UNKNOWN', `${subject} is not in known_hosts.`);
  }

  /** Of the key that was accepted. */
  get fingerprint(): string | undefined {
    return this.#pinned && fingerprintOf(this.#pinned);
  }

  /** For a key that passed `judge`, once the server has proved that it holds it. */
  accept(key: Buffer, logger: Logger | undefined): void {
    if (this.#pinned) return;
    this.#pinned = key;
    this.fingerprintMismatch = undefined;
    this.#typesWithOtherFingerprint.clear();
    const { label, policy, fingerprint, knownHosts } = this.#rules;
    if (this.#certified) return;
    if (policy !== 'accept-new' || fingerprint !== undefined || this.#entriesFor(key).length > 0) return;
    try {
      const path = knownHosts.add(key);
      if (path) logger?.info(`Added the host key of ${label}, ${fingerprintOf(key)}, to ${path}.`);
    } catch (error) {
      logger?.warn(
        `Cannot record the host key of ${label}, so the next run cannot check it: ${messageOf(error)}`,
      );
    }
  }

  #flawOf(certificate: Certificate): string | undefined {
    const { knownHosts, allowsAuthority } = this.#rules;
    const { authority, signature, hasCriticalOptions } = certificate;
    if (!knownHosts.authorities.some(({ key }) => key.equals(authority))) {
      return `is from another CA, ${fingerprintOf(authority)}`;
    }
    if (!allowsAuthority(signature.algorithm)) {
      return `is signed with ${printable(signature.algorithm)}, which CASignatureAlgorithms leaves out`;
    }
    if (!isSignedByItsAuthority(certificate)) return 'has a signature that winnode cannot verify';
    if (hasCriticalOptions) return 'has a critical option';
    const name = knownHosts.principal;
    return flawOf(certificate, { kind: 'host', name, matches: (pattern) => matchesWildcard(pattern, name) });
  }

  /** A bare key is never trusted on first use where a CA is meant to vouch for it. */
  #withoutCertificate(problem: string): WinnodeError {
    const { label, knownHosts } = this.#rules;
    const [other] = knownHosts.keys;
    const [place] = knownHosts.authorities.map(placeOf);
    const changed = other ? ` Its key has also changed from the one at ${placeOf(other)}.` : '';
    return connectError(
      other ? 'HOST_KEY_CHANGED' : 'HOST_KEY_UNKNOWN',
      `The CA at ${place} is meant to vouch for ${label}, which ${problem}.${changed}`,
      {
        hint: "Give its sshd a HostCertificate from that CA, or compare the machine's fingerprint and pass --host-key.",
      },
    );
  }

  #entriesFor(key: Buffer): KnownKey[] {
    const { keys, portlessKeys } = this.#rules.knownHosts;
    return [...keys, ...portlessKeys].filter((entry) => entry.key.equals(key));
  }
}
