import { isWinnodeError, type Host } from '@winnode/core';
import { connect } from '../connect.js';
import { connectError } from '../errors.js';
import type { ConnectOptions } from '../options.js';
import { resolveRoute } from '../resolve/route.js';
import { removeOldLines } from './key-file.js';
import type { PublicKey } from './public-keys.js';

/** Whether a login with these options would offer one of the keys. It dials nothing, and asks for nothing. */
export async function offersOneOf(
  target: string,
  keys: readonly PublicKey[],
  options: ConnectOptions = {},
): Promise<boolean> {
  const hops = await resolveRoute(target, { ...options, askSecret: undefined });
  const offered = hops.at(-1)?.credentials.keys.map(({ publicKey }) => publicKey.toString('base64'));
  return keys.some(({ base64 }) => offered?.includes(base64));
}

/**
 * Removes the keys that winnode placed and that are not among `wanted`. It does so over a fresh connection that
 * logged in with one of `wanted`, so a key that works and is at hand always stays.
 */
export async function retireLoginKeys(
  target: string,
  wanted: readonly PublicKey[],
  options: ConnectOptions = {},
  dial: (target: string, options: ConnectOptions) => Promise<Host> = connect,
): Promise<void> {
  const unproven = (reason: string, cause?: unknown): Error =>
    connectError('KEY_NOT_PROVEN', `The old login keys stay, because ${reason}.`, { cause });
  let isProven = false;
  const keyTrial = { keys: wanted.map(({ base64 }) => base64), onPassed: () => void (isProven = true) };
  const host = await dial(target, { ...options, keyTrial, askSecret: undefined, loginWaitMs: 0 }).catch(
    (error: unknown) => {
      throw isWinnodeError(error, 'LOGIN_REFUSED')
        ? unproven('sshd took none of the new ones', error)
        : error;
    },
  );
  try {
    // A caller's own way of connecting may know nothing of trials.
    if (!isProven) throw unproven('nothing shows that the fresh connection used a new one');
    await removeOldLines(host, wanted, options);
  } finally {
    await host.close();
  }
}
