// The ServerManager and DISM cmdlets for features.
import { WindowsError } from '../windows/errors.js';
import type { Feature } from '../windows/features.js';
import type { Machine } from '../windows/machine.js';
import { enumValue, like, noPrompts, sameText } from './output.js';
import type { StandIns } from './types.js';

interface Progress {
  ProgressPreference: string;
}

const optionalStates = { Available: 'Disabled', InstallPending: 'EnablePending', Installed: 'Enabled' };

function install(machine: Machine, wanted: Feature[], { ProgressPreference }: Progress): Promise<Feature[]> {
  machine.demandAdministrator();
  if (
    machine.faults.has('progress-access-denied') &&
    !/^(SilentlyContinue|Ignore)$/i.test(ProgressPreference)
  )
    throw new WindowsError(
      0,
      'The Win32 internal error "Access is denied" 0x5 occurred while reading the console output buffer.',
    );
  return machine.features.install(wanted);
}

function unknown(name: string): never {
  throw new WindowsError(
    0,
    `ArgumentNotValid: The role, role service, or feature name is not valid: '${name}'. The name was not found.`,
  );
}

export const features: StandIns = {
  handlers: {
    // An unknown name gives nothing.
    'Get-WindowsFeature': ({ Name = ['*'] }: { Name?: string[] }, { machine }) =>
      machine.features.all
        .filter(({ name }) => Name.some((pattern) => like(name, pattern)))
        .map(({ name, displayName, state }) => ({
          Name: name,
          DisplayName: displayName,
          Installed: state === 'Installed',
          InstallState: enumValue('InstallState', state),
        })),

    'Install-WindowsFeature': async (
      given: Progress & { Name: string[]; Restart?: boolean },
      { machine },
    ) => {
      const changed = await install(
        machine,
        given.Name.map((name) => machine.features.find(name) ?? unknown(name)),
        given,
      );
      const restart = machine.features.restartNeeded;
      if (restart && given.Restart) machine.power.requestReboot(0);
      const outcome =
        changed.length === 0 ? 'NoChangeNeeded' : restart ? 'SuccessRestartRequired' : 'Success';
      return {
        Success: true,
        RestartNeeded: enumValue('RestartState', restart ? 'Yes' : 'No'),
        ExitCode: enumValue('FeatureOperationExitCode', outcome),
        FeatureResult: changed.map(({ name, displayName }) => ({
          Name: name,
          DisplayName: displayName,
          Success: true,
        })),
      };
    },

    'Get-WindowsOptionalFeature': ({ FeatureName = '*' }: { FeatureName?: string }, { machine }) => {
      machine.demandAdministrator();
      return machine.features.all
        .filter(({ optionalName }) => like(optionalName, FeatureName))
        .map(({ optionalName, displayName, state }) => ({
          FeatureName: optionalName,
          DisplayName: displayName,
          RestartRequired: 'Possible',
          State: enumValue('FeatureState', optionalStates[state]),
        }));
    },

    'Enable-WindowsOptionalFeature': async (
      given: Progress & { FeatureName: string[]; NoRestart?: boolean },
      { machine },
    ) => {
      const find = (name: string): Feature =>
        machine.features.all.find(({ optionalName }) => sameText(optionalName, name)) ?? unknown(name);
      await install(machine, given.FeatureName.map(find), given);
      const { restartNeeded } = machine.features;
      if (restartNeeded && !given.NoRestart) throw noPrompts();
      return { Path: null, Online: true, RestartNeeded: restartNeeded };
    },
  },
};
