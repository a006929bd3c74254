// Microsoft Defender's exclusion for containerd. One that the host had before is never recorded, and so never removed.
import { resumeAfterDrop } from '@winnode/core';
import changeScript from '../../../../powershell/fleet/defender-change.ps1';
import stateScript from '../../../../powershell/fleet/defender-state.ps1';
import { removal } from '../engine/removal.js';
import { has, toDo, type Step, type StepChange } from '../engine/step.js';
import type { Io } from '../session/io.js';
import { layout } from '../survey/layout.js';

/** `runs` is false also where nothing depends on it. */
interface DefenderState {
  recorded: boolean;
  runs: boolean;
  excluded: boolean;
}

const program = (): string => layout.services.find(({ name }) => name === 'containerd')!.exe;
const argsFor = (Wanted: boolean): Record<string, unknown> => ({
  Program: program(),
  RecordPath: layout.paths.defenderRecord,
  Wanted,
});

function inspectDefender({ host, options: { signal } }: Io, wanted: boolean): Promise<DefenderState> {
  return host.call({ scripts: [stateScript], function: 'Get-DefenderState', args: argsFor(wanted), signal });
}

function setExclusion({ host, options }: Io, wanted: boolean): Promise<DefenderState> {
  const call = {
    scripts: [stateScript, changeScript],
    function: 'Set-DefenderExclusion',
    args: argsFor(wanted),
  };
  return resumeAfterDrop(host, options, () =>
    host.call({ ...call, lock: 'defender', signal: options.signal }),
  );
}

function changesFor(wanted: boolean, { recorded, runs, excluded }: DefenderState): StepChange[] {
  if (runs && wanted && !excluded)
    return [toDo('add', program(), 'exclude containerd from Microsoft Defender')];
  return runs && !wanted && recorded
    ? [toDo('remove', program(), "remove containerd's exclusion from Microsoft Defender")]
    : [];
}

export const defender: Step<DefenderState> = {
  id: 'defender',
  inspect: (io, { spec }) => inspectDefender(io, spec.excludeFromDefender === true),
  plan: ({ spec }, state) => changesFor(spec.excludeFromDefender === true, state),

  async apply(io, { changes }) {
    if (has(changes, 'defender', 'add') && !(await setExclusion(io, true)).excluded)
      io.run.warn('Microsoft Defender does not list the exclusion. A policy may forbid or hide local ones.');
  },

  async finish(io, { changes }) {
    if (has(changes, 'defender', 'remove')) await setExclusion(io, false);
  },

  async undo(io, { changes }) {
    if (has(changes, 'defender', 'add')) await setExclusion(io, false);
  },

  commands: ({ excludeFromDefender }, shell) => ({
    now: excludeFromDefender
      ? [shell.onHost('exec', '--', `Add-MpPreference -ExclusionProcess ${program()}`)]
      : [],
  }),
};

export const removeDefenderExclusion = removal('defender', async (io, { setUp }) => {
  const changes = setUp ? changesFor(false, await inspectDefender(io, false)) : [];
  if (changes.length > 0 && !io.options.dryRun) await setExclusion(io, false);
  return changes;
});
