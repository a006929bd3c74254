import { hostLogger, resumeAfterDrop, type Host, type OperationOptions } from '@winnode/core';
import installScript from '../../../powershell/feature/feature-install.ps1';
import stateScript from '../../../powershell/feature/feature-state.ps1';
import rebootScript from '../../../powershell/feature/reboot.ps1';
import { errorCatalog } from './errors.js';
import type { FeatureState } from './inspect.js';
import { featureNames, type FeatureSpec } from './spec.js';

const installTimeoutMs = 30 * 60_000;

export interface Installation {
  /** Windows' own words, if the install failed. */
  failure: string | null;
  /** After an install. It describes the whole server. */
  restartNeeded: boolean;
  state: FeatureState;
}

/** Installs and renames as needed, and readies the host for a reboot. */
export async function install(
  host: Host,
  spec: FeatureSpec,
  options: OperationOptions,
): Promise<Installation> {
  const installation = await resumeAfterDrop(host, options, () =>
    host.call<Installation>({
      scripts: [stateScript, rebootScript, installScript],
      function: 'Install-FeatureSet',
      args: { Names: featureNames(spec), HostName: spec.hostName ?? '' },
      lock: 'feature',
      alone: true,
      timeoutMs: installTimeoutMs,
      errors: errorCatalog,
      signal: options.signal,
    }),
  );
  if (installation.state.sshdStart === 'absent') {
    hostLogger(options.logger, host.name).warn(
      'There is no service named sshd. Make sure that the SSH server starts at boot.',
    );
  }
  return installation;
}
