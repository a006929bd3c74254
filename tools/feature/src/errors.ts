import { errorFactory, ExitCode } from '@winnode/core';

export const errorCatalog = {
  UNKNOWN_FEATURE: {
    exitCode: ExitCode.badInput,
    cause: 'The host has no Windows feature of that name.',
    fix: 'Use a name from the Name column of `winnode exec TARGET -- Get-WindowsFeature`.',
  },
  NOT_WINDOWS_SERVER: {
    exitCode: ExitCode.failed,
    cause: 'The host lacks the ServerManager module, as desktop editions of Windows do.',
    fix: 'Use Windows Server 2019, 2022 or 2025.',
  },
  FEATURE_INSTALL_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'Windows could not install a feature.',
    fix: 'Read C:\\Windows\\Logs\\CBS\\CBS.log on the host. Hyper-V needs nested virtualization, and Containers does not need Hyper-V.',
  },
  RENAME_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'Windows refused the new host name.',
    fix: 'Renaming a domain member takes domain credentials: rename it yourself, or keep its name.',
  },
  SSHD_WOULD_NOT_START: {
    exitCode: ExitCode.failed,
    cause: 'sshd would not start after a reboot, so the host was not rebooted.',
    fix: 'Run `sc.exe config sshd start= auto` on the host.',
  },
  REBOOT_REQUIRED: {
    exitCode: ExitCode.rebootRequired,
    cause: 'A change takes effect only after a reboot, and rebooting was turned off.',
    fix: 'Run `winnode reboot TARGET` when it suits you, then run this command again.',
  },
  REBOOT_REFUSED: {
    exitCode: ExitCode.failed,
    cause: 'shutdown.exe refused the request.',
    fix: 'Check that the login user has the right to shut down the system.',
  },
  REBOOT_NOT_STARTED: {
    exitCode: ExitCode.failed,
    cause: 'The host was asked to reboot, but still answers from the same boot.',
    fix: "Look at the host's console and its System event log for what holds the shutdown up.",
  },
  HOST_DID_NOT_RETURN: {
    exitCode: ExitCode.unreachable,
    retryable: true,
    cause: 'The host did not answer again after a reboot.',
    fix: "Look at the host's console: it may be installing updates, have a new address, or sshd may not have started. Then run the command again.",
  },
  TOO_MANY_REBOOTS: {
    exitCode: ExitCode.failed,
    cause: 'A feature or the host name was still not in effect after the most reboots allowed.',
    fix: 'Read C:\\Windows\\Logs\\CBS\\CBS.log for a feature that Windows rolls back. Cloud start-up agents can reset the host name at each boot.',
  },
} as const;

export type FeatureErrorCode = keyof typeof errorCatalog;

export const featureError = errorFactory<FeatureErrorCode>(errorCatalog);
