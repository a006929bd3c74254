// The SSH config can rule out ways of logging in. winnode tries what it has all the same, and says so.
import type { HostSettings } from '../resolve/host-settings.js';
import type { LoginKey } from './agent.js';
import { certificateSuffix } from './certificate.js';
import { keyTypeOf } from './ssh-wire.js';

const off = /^(?:no|false)$/;

export function warnOfPassword(settings: HostSettings, { isAsked }: { isAsked: boolean }): void {
  const rule =
    settings.find('passwordauthentication', off) ??
    settings.find('preferredauthentications', /^(?!.*(?:password|keyboard))/) ??
    (isAsked ? settings.find('batchmode', /^(?:yes|true)$/) : undefined);
  if (rule)
    settings.warn(rule, `rules out a password with ${rule.name}, but winnode may send the one you give`);
}

export function warnOfKeys(settings: HostSettings, keys: readonly LoginKey[]): void {
  const isAllowed = ({ publicKey }: LoginKey): boolean =>
    (keyTypeOf(publicKey) === 'ssh-rsa'
      ? ['rsa-sha2-256', 'rsa-sha2-512', 'ssh-rsa']
      : [keyTypeOf(publicKey)]
    )
      .flatMap((name) => [name, name + certificateSuffix])
      .some((name) => settings.allows('pubkeyacceptedalgorithms', name));
  const rule =
    settings.find('pubkeyauthentication', off) ??
    settings.find('preferredauthentications', /^(?!.*publickey)/) ??
    (keys.every(isAllowed) ? undefined : settings.find('pubkeyacceptedalgorithms'));
  if (rule && keys.length > 0)
    settings.warn(rule, `rules out a key with ${rule.name}, but winnode offers it`);
}
