import { errorFactory, ExitCode } from '@winnode/core';

export const errorCatalog = {
  FILE_IN_USE: {
    exitCode: ExitCode.failed,
    retryable: true,
    cause: 'A file on the host stayed locked, or closed to administrators, for 10 seconds.',
    fix: 'Stop the program that holds the file, or exclude its folder from antivirus scans. Then run the command again.',
  },
  HASH_MISMATCH: {
    exitCode: ExitCode.failed,
    cause: 'A file arrived damaged at every attempt. Its target was not touched.',
    fix: "Check the host's disk and memory, and whether antivirus alters new files.",
  },
  UNSAFE_FOLDER: {
    exitCode: ExitCode.failed,
    cause: 'The path of a restricted folder leads through a junction or a link, which any user can plant.',
    fix: 'Find out who made it. Remove it with `cmd /c rmdir PATH`, which keeps what it points to, or choose another folder.',
  },
  PATH_OCCUPIED: {
    exitCode: ExitCode.failed,
    cause: 'The host has a folder or a link where a file should be, or a file where a folder should be.',
    fix: 'Move it out of the way, or choose another path.',
  },
  SOURCE_CHANGED: {
    exitCode: ExitCode.failed,
    retryable: true,
    cause: 'A local file changed while it was being sent.',
    fix: 'Wait for whatever writes the file, then run the command again.',
  },
  SOURCE_MISSING: {
    exitCode: ExitCode.failed,
    cause: 'A file or folder to download is not on the host.',
    fix: 'Check the path, and that the login user may see it.',
  },
  SOURCE_MISMATCH: {
    exitCode: ExitCode.badInput,
    cause: 'A local file does not have the SHA256 that was given for it.',
    fix: 'Fetch the file again. If you changed a payload on purpose, run `winnode payload lock`.',
  },
  UPLOAD_STALLED: {
    exitCode: ExitCode.failed,
    cause: 'Uploaded data vanished from the host before it was unpacked, at every attempt.',
    fix: "Check that antivirus and clean-up jobs leave .winnode in the login user's profile alone.",
  },
  NOT_STAGED: {
    exitCode: ExitCode.failed,
    retryable: true,
    cause: 'A staged file was removed or altered before it was swapped in. No file was swapped.',
    fix: 'Run the command again to stage it anew.',
  },
} as const;

export type TransferErrorCode = keyof typeof errorCatalog;

export const transferError = errorFactory<TransferErrorCode>(errorCatalog);
