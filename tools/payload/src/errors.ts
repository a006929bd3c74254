import { errorFactory, ExitCode } from '@winnode/core';

export const errorCatalog = {
  PAYLOAD_NOT_LOCKED: {
    exitCode: ExitCode.badInput,
    cause: 'The payload folder has no payload.lock.json.',
    fix: 'Run `winnode payload lock DIR`, or build a payload with `winnode payload fetch DIR`.',
  },
  PAYLOAD_INCOMPLETE: {
    exitCode: ExitCode.badInput,
    cause: 'The payload lacks a file that its lock lists or that the node needs.',
    fix: 'Put the file in the payload folder and run `winnode payload lock DIR`.',
  },
  PAYLOAD_CHANGED: {
    exitCode: ExitCode.badInput,
    cause: 'A file of the payload differs from its recorded size or checksum.',
    fix: 'Get the file again. If you changed it on purpose, run `winnode payload lock DIR`.',
  },
  PAYLOAD_VERSION_UNKNOWN: {
    exitCode: ExitCode.badInput,
    cause: "A program's version is neither given nor readable from its file.",
    fix: 'Run `winnode payload lock DIR` with --kubernetes-version and --containerd-version.',
  },
  PAYLOAD_INVALID: {
    exitCode: ExitCode.badInput,
    cause: 'A file of the payload is damaged, altered, or not of the kind that its name says.',
    fix: 'Get the files that the message names again, as builds for windows/amd64.',
  },
  DOWNLOAD_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'A download server refused a file or its checksum, or sent an archive that lacks a program.',
    fix: 'Check that the version exists, and that any mirror has each file and its checksum. --dry-run lists the files.',
  },
  DOWNLOAD_CORRUPT: {
    exitCode: ExitCode.failed,
    retryable: true,
    cause: 'A download does not match its published checksum, so it was discarded.',
    fix: 'Run the command again. If it happens again, a mirror or proxy is altering the file.',
  },
} as const;

export type PayloadErrorCode = keyof typeof errorCatalog;

export const payloadError = errorFactory<PayloadErrorCode>(errorCatalog);
