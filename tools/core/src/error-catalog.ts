import { errorFactory, ExitCode, isWinnodeError, messageOf, type WinnodeError } from './errors.js';

export const errorCatalog = {
  USAGE: {
    exitCode: ExitCode.badInput,
    cause: 'A flag or argument is missing, unknown or malformed.',
    fix: 'Run the command with --help.',
  },
  BAD_INPUT: {
    exitCode: ExitCode.badInput,
    cause: 'A file or value is not what it should be.',
    fix: 'Correct what the message names and run the command again.',
  },
  INPUT_UNREADABLE: {
    exitCode: ExitCode.badInput,
    cause: 'A local file is missing or cannot be read.',
    fix: 'Check the path and its permissions.',
  },
  INPUT_TOO_LARGE: {
    exitCode: ExitCode.badInput,
    cause: 'An input is past a limit of size, nesting or YAML aliases.',
    fix: 'Check that this is the file you meant.',
  },
  OUTPUT_UNWRITABLE: {
    exitCode: ExitCode.badInput,
    cause: 'A local file cannot be written.',
    fix: 'Check that the folder exists, is writable and has room.',
  },
  RESULT_UNWRITABLE: {
    exitCode: ExitCode.failed,
    cause: "The command's result could not be written to standard output.",
    fix: 'The work was not stopped. Make room where the output goes, and run the command again for its result.',
  },
  BAD_WINDOWS_PATH: {
    exitCode: ExitCode.badInput,
    cause: 'Windows cannot hold this path or name.',
    fix: "Use a full path such as 'C:\\k'. Single quotes keep a POSIX shell from eating the backslashes.",
  },
  NOT_CONFIRMED: {
    exitCode: ExitCode.badInput,
    cause: 'A command that removes things was not confirmed.',
    fix: 'Answer the question with yes, or pass --yes.',
  },
  CANCELLED: {
    exitCode: ExitCode.interrupted,
    retryable: true,
    cause: 'The run was interrupted.',
    fix: 'Run the same command again to resume: it goes on from what is on the host.',
  },
  TIMEOUT: {
    exitCode: ExitCode.failed,
    retryable: true,
    cause: 'A step or the whole run reached its deadline.',
    fix: 'Run the same command again to resume, with a longer --timeout if you set one.',
  },
  CONNECTION_LOST: {
    exitCode: ExitCode.unreachable,
    retryable: true,
    cause: 'The connection ended during an operation, so its outcome is unknown.',
    fix: "Look at the host's state, then run the command again.",
  },
  NO_REPLY: {
    exitCode: ExitCode.failed,
    retryable: true,
    cause: 'PowerShell ended without an answer, as it does while Windows shuts down.',
    fix: 'Check that `ssh HOST powershell.exe -Command hostname` works.',
  },
  HOST_UNSTABLE: {
    exitCode: ExitCode.unreachable,
    retryable: true,
    cause: 'The connection or PowerShell failed again at every attempt of one step.',
    fix: 'Check the network, and that the host is not rebooting in a loop. Then run the command again.',
  },
  HOST_BUSY: {
    exitCode: ExitCode.failed,
    retryable: true,
    cause: 'Another run holds the host.',
    fix: "Wait for that run or stop it. A dead run's hold ends by itself within 30 seconds.",
  },
  LEASE_LOST: {
    exitCode: ExitCode.failed,
    retryable: true,
    cause: 'Another run took the host over while this one was out of touch, or its lease was removed.',
    fix: 'Let the other run finish, then run the command again.',
  },
  CONSTRAINED_LANGUAGE: {
    exitCode: ExitCode.failed,
    cause: 'PowerShell runs in Constrained Language Mode, which blocks the .NET calls that winnode needs.',
    fix: 'Exempt the login user from the AppLocker or App Control policy, or remove __PSLockdownPolicy.',
  },
  NOT_ADMINISTRATOR: {
    exitCode: ExitCode.failed,
    cause: 'The login user is not an administrator of the host.',
    fix: 'Log in as a member of the local Administrators group.',
  },
  DISK_FULL: {
    exitCode: ExitCode.failed,
    cause: "The host's disk has no room.",
    fix: 'Free some space on the host and run the command again.',
  },
  SCRIPT_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'Windows refused something that a script asked for.',
    fix: "The message holds Windows' own words. Fix that on the host and run the command again.",
  },
  SCRIPT_CORRUPTED: {
    exitCode: ExitCode.failed,
    cause: 'An uploaded script was missing or altered each time that the host went to run it.',
    fix: "Check the host's disk, and that antivirus leaves .winnode in the login user's profile alone.",
  },
  REMOTE_FILE_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'SFTP refused an operation. Windows reports a full disk and a file in use in the same way.',
    fix: "Check the host's free space, the path's permissions, and whether a program holds the file.",
  },
  OUTPUT_TOO_LARGE: {
    exitCode: ExitCode.failed,
    cause: 'A host or server sent more than winnode keeps in memory.',
    fix: 'Ask for less, or stream the output.',
  },
  HTTP_DNS_FAILED: {
    exitCode: ExitCode.unreachable,
    cause: "A server's or proxy's name does not resolve on the machine that runs winnode.",
    fix: 'Check the name. If only a proxy can resolve it, set HTTPS_PROXY.',
  },
  HTTP_REFUSED: {
    exitCode: ExitCode.unreachable,
    retryable: true,
    cause: "Nothing listens on a server's or proxy's port, or a firewall rejects the connection.",
    fix: 'Check the address and port, and that the server is running.',
  },
  HTTP_TIMEOUT: {
    exitCode: ExitCode.unreachable,
    retryable: true,
    cause: 'A server or proxy did not answer in time.',
    fix: 'Check that no firewall drops the traffic, and that HTTPS_PROXY and NO_PROXY suit this network.',
  },
  HTTP_CONNECTION_FAILED: {
    exitCode: ExitCode.unreachable,
    retryable: true,
    cause: 'There is no route to a server, or the connection was cut or did not carry HTTP.',
    fix: 'Check the address, and that HTTPS_PROXY and NO_PROXY suit this network. Then run the command again.',
  },
  HTTP_BAD_REDIRECT: {
    exitCode: ExitCode.failed,
    cause: 'A server redirects in a loop, or from HTTPS to something that is not.',
    fix: 'Give the final address, or correct the server.',
  },
  PROXY_REFUSED: {
    exitCode: ExitCode.unreachable,
    cause: 'The proxy wants credentials, forbids the server or cannot reach it.',
    fix: 'Check the credentials in HTTPS_PROXY, or add the server to NO_PROXY.',
  },
  TLS_UNTRUSTED: {
    exitCode: ExitCode.failed,
    cause: "A server's certificate is from an unknown CA, is out of date or is for another name.",
    fix: "Check that the CA given is this server's. Behind a proxy that inspects TLS, pass its CA with --extra-ca.",
  },
  TLS_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'The TLS handshake failed: the port speaks something else, or the client certificate was refused.',
    fix: 'Check the scheme and port, and any client certificate. Most proxies are written as http://.',
  },
  INTERNAL: {
    exitCode: ExitCode.failed,
    cause: 'A fault in winnode itself.',
    fix: 'Run the command again with -v and report the output.',
  },
} as const;

export type CoreErrorCode = keyof typeof errorCatalog;

export const coreError = errorFactory<CoreErrorCode>(errorCatalog);

export function toWinnodeError(error: unknown): WinnodeError {
  return isWinnodeError(error) ? error : coreError('INTERNAL', messageOf(error), { cause: error });
}
