import type { Algorithms, NegotiatedAlgorithms, ServerHostKeyAlgorithm } from 'ssh2';
// @ts-expect-error ssh2 has no types for its lists, which depend on the processor and on OpenSSL.
import constants from 'ssh2/lib/protocol/constants.js';
import type { HostSettings } from '../resolve/host-settings.js';

const hostKeyAlgorithms: readonly string[] = [
  'ssh-ed25519',
  'ecdsa-sha2-nistp256',
  'ecdsa-sha2-nistp384',
  'ecdsa-sha2-nistp521',
  'rsa-sha2-512',
  'rsa-sha2-256',
  'ssh-rsa',
];

const ssh2Lists = constants as Record<`${'DEFAULT' | 'SUPPORTED'}_${'KEX' | 'CIPHER' | 'MAC'}`, string[]>;
const lists = {
  kexalgorithms: [ssh2Lists.DEFAULT_KEX, ssh2Lists.SUPPORTED_KEX],
  ciphers: [ssh2Lists.DEFAULT_CIPHER, ssh2Lists.SUPPORTED_CIPHER],
  macs: [ssh2Lists.DEFAULT_MAC, ssh2Lists.SUPPORTED_MAC],
  hostkeyalgorithms: [hostKeyAlgorithms, hostKeyAlgorithms],
} as const;

/**
 * Those that the config allows go first, in ssh2's order, which has the fastest cipher at its head. The other defaults
 * follow, since a list that suits ssh may leave ssh2 nothing in common with the server.
 */
function offer(settings: HostSettings, keyword: keyof typeof lists): string[] {
  const [defaults, supported] = lists[keyword];
  const allowed = supported.filter((name) => settings.allows(keyword, name, defaults.includes(name)));
  return [...new Set([...allowed, ...defaults])];
}

export function hostKeyAlgorithmsOf(settings: HostSettings): ServerHostKeyAlgorithm[] {
  return offer(settings, 'hostkeyalgorithms') as ServerHostKeyAlgorithm[];
}

export function algorithmsOf(settings: HostSettings): Algorithms {
  return {
    kex: offer(settings, 'kexalgorithms'),
    cipher: offer(settings, 'ciphers'),
    hmac: offer(settings, 'macs'),
  } as Algorithms;
}

export function reviewAlgorithms(
  settings: HostSettings,
  { kex, cs, serverHostKey }: NegotiatedAlgorithms,
): void {
  // The two names of curve25519 are one algorithm, and a certificate's algorithm stands for its key's.
  const used = {
    kexalgorithms: [kex.replace('@libssh.org', ''), kex],
    ciphers: [cs.cipher],
    macs: /gcm|poly1305/.test(cs.cipher) ? [] : [cs.mac],
    hostkeyalgorithms: [serverHostKey, `${serverHostKey}-cert-v01@openssh.com`],
  };
  for (const [keyword, names] of Object.entries(used)) {
    const directive = settings.find(keyword);
    if (!directive || names.length === 0) continue;
    const allows = (name: string): boolean => settings.allows(keyword, name);
    if (directive.text.startsWith('-') ? allows(names[0] ?? '') : names.some(allows)) continue;
    settings.warn(directive, `has ${directive.name} without ${names[0]}, which winnode had to use`);
  }
}
