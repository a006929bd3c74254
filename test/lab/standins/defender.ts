// Microsoft Defender's process exclusions. It scans nothing here.
import { WindowsError } from '../windows/errors.js';
import type { Machine } from '../windows/machine.js';
import type { Caller, StandIns } from './types.js';

export const exclusionsKey = 'SOFTWARE\\Microsoft\\Windows Defender\\Exclusions\\Processes';

function demandService({ services }: Machine): void {
  if (services.get('WinDefend')?.state !== 'Running')
    throw new WindowsError(0, 'Operation failed with the following error: 0x800106ba');
}

const setting =
  (data: number | undefined) =>
  ({ ExclusionProcess = [] }: { ExclusionProcess?: string[] }, { machine }: Caller): void => {
    machine.demandAdministrator();
    demandService(machine);
    for (const program of ExclusionProcess) machine.registry.set(exclusionsKey, program, data);
  };

export const defender: StandIns = {
  onInstall: ({ registry }) => void registry.createKey(exclusionsKey),
  handlers: {
    'Get-MpPreference': (_, { machine }) => {
      demandService(machine);
      const programs = machine.registry.values(exclusionsKey).map(({ name }) => name);
      return { ExclusionProcess: programs.length > 0 ? programs : null };
    },
    'Add-MpPreference': setting(0),
    'Remove-MpPreference': setting(undefined),
  },
};
