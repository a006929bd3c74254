import { errorFactory, ExitCode } from '@winnode/core';

export const errorCatalog = {
  SERVICE_NOT_FOUND: {
    exitCode: ExitCode.failed,
    cause: 'The host has no service of that name.',
    fix: "Give the service's short name, not its display name, or create it with `winnode service ensure`.",
  },
  SERVICE_CONFIG_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'sc.exe refused to create, change or delete a service.',
    fix: "The message gives the meaning of Windows' code. Fix that on the host and run the command again.",
  },
  SERVICE_MARKED_FOR_DELETION: {
    exitCode: ExitCode.failed,
    cause: 'An earlier service of that name was deleted, but a program still holds it open.',
    fix: 'Close the Services console, Task Manager and Event Viewer on the host, or reboot it. Then run the command again.',
  },
  SERVICE_START_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'A service did not start, or did not stay running.',
    fix: "Read the service's log and the host's System event log, fix the cause, and run the command again.",
  },
  SERVICE_STOP_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'A service refused to stop, or its process did not exit in time.',
    fix: 'End the process with Stop-Process -Force, or reboot the host. Then run the command again.',
  },
  SERVICE_NOT_RUNNING: {
    exitCode: ExitCode.notDone,
    cause: '`service status --require-running` found the service stopped, paused, changing state or absent.',
    fix: 'Start it with `winnode service start`, or see why it stopped with `winnode logs`.',
  },
  LOG_NOT_FOUND: {
    exitCode: ExitCode.failed,
    cause: 'The host has no log of that name, or several that the name is a part of.',
    fix: 'Name one of those that the hint lists. A service of your own has one once `winnode service ensure` is given --log-file.',
  },
} as const;

export type ServiceErrorCode = keyof typeof errorCatalog;

export const serviceError = errorFactory<ServiceErrorCode>(errorCatalog);
