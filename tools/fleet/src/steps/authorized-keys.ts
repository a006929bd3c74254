// Login keys. Neither a rollback nor a reset takes one away, as it may be the only way in.
import {
  addLoginKeys,
  fingerprintOfKey,
  inspectLoginKeys,
  offersOneOf,
  retireLoginKeys,
  type LoginKeyState,
  type PublicKey,
} from '@winnode/connect';
import { count, isWinnodeError, printable } from '@winnode/core';
import { toDo, type Step, type StepChange } from '../engine/step.js';
import type { Io } from '../session/io.js';

function changeOf(action: 'add' | 'remove', key: PublicKey): StepChange {
  const name = `${fingerprintOfKey(key)}${key.comment && ` (${printable(key.comment)})`}`;
  return toDo(action, fingerprintOfKey(key), `${action} the login key ${name}`);
}

async function inspect({ host, options, run, session }: Io): Promise<LoginKeyState> {
  const { authorizedKeys = [] } = session;
  if (authorizedKeys.length === 0) return { missing: [], old: [], obstacle: undefined };
  const state = await inspectLoginKeys(host, authorizedKeys, options);
  if (state.obstacle) run.warn(`winnode cannot manage the login keys: ${state.obstacle}.`);
  if (state.old.length === 0) return state;
  const { target, ssh } = run.entry;
  const canProve = await offersOneOf(target, authorizedKeys, ssh).catch((error: unknown) => {
    // A caller that connects by itself may have targets which SSH cannot resolve.
    if (isWinnodeError(error)) return false;
    throw error;
  });
  if (canProve) return state;
  run.warn(
    `winnode keeps ${count(state.old.length, 'old login key')}, as it has no private key for any of authorizedKeys. ` +
      'Name one with -i or ssh.identity.',
  );
  return { ...state, old: [] };
}

export const authorizedKeys: Step<LoginKeyState> = {
  id: 'authorized-keys',
  optional: true,
  inspect,

  plan: (_, { missing, old }) => [
    ...missing.map((key) => changeOf('add', key)),
    ...old.map((key) => changeOf('remove', key)),
  ],

  // Before all else, so that a node which then fails can be reached with the new key.
  async stage(io, { state, changes }) {
    if (state.missing.length === 0 || state.obstacle) return;
    io.run.note(changes.filter(({ action }) => action === 'add'));
    await io.step('add login keys', () => addLoginKeys(io.host, io.session.authorizedKeys ?? [], io.options));
  },

  // A failure here fails the host, but costs the node neither its repair nor a rollback.
  async finish(io, { state }) {
    const { authorizedKeys: wanted = [], hosts } = io.session;
    const { target, ssh } = io.run.entry;
    if (state.obstacle) await addLoginKeys(io.host, wanted, io.options);
    if (state.old.length === 0) return;
    await io.step('remove old login keys', () =>
      retireLoginKeys(target, wanted, { ...ssh, ...io.options, onProgress: undefined }, hosts.connect),
    );
  },
};
