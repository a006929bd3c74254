// The host's record masks a proxy's password, so a rollback takes it from a copy in the services' registry keys.
import { redact, secretMask, type HostCall, type ServiceDefinition } from '@winnode/core';
import script from '../../../../powershell/fleet/environment.ps1';
import controlScript from '../../../../powershell/service/service-control.ps1';
import stateScript from '../../../../powershell/service/service-state.ps1';
import type { Work } from '../engine/step.js';
import type { Io } from '../session/io.js';
import type { WantedNode } from '../survey/want.js';

const isMasked = (value: string): boolean => value.includes(secretMask);

/** Undefined, with no call, where the record masks nothing. */
async function callOnMasked<Result>(
  { host, options }: Io,
  { state }: WantedNode,
  call: Pick<HostCall, 'function' | 'args' | 'lock'>,
): Promise<Result | undefined> {
  const names = ((state.previousRecord ?? state.record)?.services ?? [])
    .filter(({ env = {} }) => Object.values(env).some(isMasked))
    .map(({ name }) => name);
  if (names.length === 0) return undefined;
  const args = { ...call.args, Names: names };
  return host.call<Result>({
    ...call,
    args,
    scripts: [stateScript, controlScript, script],
    administrator: true,
    signal: options.signal,
  });
}

export async function saveSecrets(io: Io, { want, course }: Work<unknown>): Promise<void> {
  // After an interrupted change, the services may already have the new password.
  const args = { KeepEarlierCopy: Boolean(want.state.previousRecord ?? want.node?.cordonedFor) };
  if (course.revertible)
    await callOnMasked(io, want, { function: 'Save-ServiceEnvironment', args, lock: 'services' });
}

export async function discardSecrets(io: Io, { want }: Work<unknown>): Promise<void> {
  await callOnMasked(io, want, { function: 'Remove-SavedEnvironment', lock: 'services' });
}

export async function withSavedSecrets(
  io: Io,
  want: WantedNode,
  recorded: ServiceDefinition[],
): Promise<ServiceDefinition[]> {
  const saved =
    recorded.length > 0
      ? await callOnMasked<{ entries: string[] }>(io, want, { function: 'Get-SavedEnvironment' })
      : undefined;
  const wanted = want.spec.services.flatMap(({ env = {} }) =>
    Object.entries(env).map((pair) => pair.join('=')),
  );
  const known = [...(saved?.entries ?? []), ...wanted].map((entry) => entry.split(/=(.*)/s));

  function restore([name, value]: [string, string]): [string, string][] {
    if (!isMasked(value)) return [[name, value]];
    const [, whole] = known.find(([other, text = '']) => other === name && redact(text) === value) ?? [];
    if (whole !== undefined) return [[name, whole]];
    io.run.warn(
      `The host no longer had the earlier password in ${name}, so its services run without that variable.`,
    );
    return [];
  }
  return recorded.map((service) => ({
    ...service,
    env: Object.fromEntries(Object.entries(service.env ?? {}).flatMap(restore)),
  }));
}
