// Everything about a node that can be found wrong without the network.
import { readPublicKeys } from '@winnode/connect';
import { definedFields, type TextSource } from '@winnode/core';
import { checkMirror, openPayload } from '@winnode/payload';
import { checkSkipNames } from '@winnode/preflight';
import { checkPayload, loadSettings, nodeSettingsSchema } from '@winnode/render';
import { overlay } from '../config/groups.js';
import { flatten } from '../engine/step.js';
import { join } from '../lists.js';
import type { HostSettings, NodeOptions } from '../options.js';
import type { LocalInput } from './io.js';
import { once } from './once.js';

/** Hosts that agree in their settings get the same object, and its files are read once. */
export type InputReader = (host: HostSettings, signal?: AbortSignal) => Promise<LocalInput>;

const sourceFields = ['payload', 'kubernetesVersion', 'mirror', 'downloadOnHost', 'nodeApiServer'] as const;
const optionFields = [...sourceFields, 'authorizedKeys', 'skip'] as const;
// The four left out name no file and often differ on every host, so they are laid on as a node is rendered.
const settingFields = nodeSettingsSchema
  .omit({ nodeName: true, nodeIp: true, labels: true, taints: true })
  .keyof().options;

function splitSkipped(skip: readonly string[] = []): Pick<LocalInput, 'skippedChecks' | 'skippedSteps'> {
  const names = skip.flatMap((list) => list.split(',')).map((name) => name.trim().toLowerCase());
  const skippedSteps = names.filter((name) =>
    flatten(join).some(({ id, optional }) => optional && id === name),
  );
  return {
    skippedSteps,
    skippedChecks: checkSkipNames(names.filter((name) => !skippedSteps.includes(name))),
  };
}

/** It reads those of `hosts` at once, and any other's when asked. */
export async function readLocalInput(
  options: NodeOptions,
  hosts: readonly HostSettings[],
): Promise<InputReader> {
  const shared = { ...options.settings, ...definedFields(options, optionFields) };
  const payloadIn = once(async (folder: string, signal = options.signal) => {
    const payload = await openPayload(folder, { ...options, signal });
    checkPayload(payload);
    return payload;
  });
  const keysIn = once((files: readonly TextSource[]) => readPublicKeys(files));
  const read = once(async (own: HostSettings, signal): Promise<LocalInput> => {
    const all = overlay(shared, own);
    if (all.downloadOnHost) checkMirror(all.mirror);
    return {
      ...splitSkipped(all.skip),
      sources: definedFields(all, sourceFields),
      settings: await loadSettings(all),
      payload: all.payload === undefined ? undefined : await payloadIn(all.payload, signal),
      authorizedKeys: await keysIn(all.authorizedKeys ?? []),
    };
  });
  const inputOf: InputReader = (host, signal) =>
    read(definedFields(host, [...settingFields, ...optionFields]), signal);
  for (const host of hosts) await inputOf(host);
  return inputOf;
}
