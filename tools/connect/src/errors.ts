import { errorFactory, ExitCode, WinnodeError } from '@winnode/core';

export const errorCatalog = {
  BAD_TARGET: {
    exitCode: ExitCode.badInput,
    cause: 'A target or bastion is not a valid address.',
    fix: 'Write [user@]host[:port] or an alias from the SSH config. An IPv6 address with a port goes in brackets.',
  },
  BAD_KEY: {
    exitCode: ExitCode.badInput,
    cause: 'A private key is damaged, of an unknown kind, or locked with another passphrase.',
    fix: 'Give an RSA, ECDSA or Ed25519 private key in OpenSSH, PEM or PKCS#8 format.',
  },
  BAD_SSH_CONFIG: {
    exitCode: ExitCode.badInput,
    cause: 'The SSH config has a line that cannot be used.',
    fix: 'Correct the line, or pass -F none to read no SSH config.',
  },
  DNS_FAILED: {
    exitCode: ExitCode.unreachable,
    retryable: true,
    cause: 'The host name does not resolve.',
    fix: 'Check the spelling and your DNS, or give the IP address.',
  },
  CONNECTION_REFUSED: {
    exitCode: ExitCode.unreachable,
    retryable: true,
    cause: 'Nothing listens on the SSH port.',
    fix: 'Check the port, and that sshd runs (Start-Service sshd). To wait for a machine that is starting, raise --timeout.',
  },
  CONNECT_TIMEOUT: {
    exitCode: ExitCode.unreachable,
    retryable: true,
    cause: 'The host did not answer.',
    fix: 'Check the address, that the machine is on, and that its firewall allows SSH in every network profile.',
  },
  HOST_UNREACHABLE: {
    exitCode: ExitCode.unreachable,
    retryable: true,
    cause: 'The network has no way to the host.',
    fix: 'Check the address, your routes and VPN, or go through a bastion with -J.',
  },
  HANDSHAKE_CLOSED: {
    exitCode: ExitCode.unreachable,
    retryable: true,
    cause: 'The connection was accepted and then closed before a login.',
    fix: 'sshd may be starting, over its MaxStartups, or penalising this address. Its event log, OpenSSH/Operational, says which.',
  },
  HANDSHAKE_FAILED: {
    exitCode: ExitCode.unreachable,
    cause: 'The server shares no algorithm with winnode, or does not speak SSH 2.',
    fix: "Check the port, and sshd_config's Ciphers, KexAlgorithms and HostKeyAlgorithms.",
  },
  PROXY_COMMAND_FAILED: {
    exitCode: ExitCode.unreachable,
    cause: "The SSH config's ProxyCommand ended before a login.",
    fix: 'Run that command by hand. It should print a line that starts with SSH-2.0.',
  },
  FORWARDING_REFUSED: {
    exitCode: ExitCode.unreachable,
    cause: 'A bastion does not allow forwarding to the next hop.',
    fix: "Check AllowTcpForwarding and PermitOpen in the bastion's sshd_config.",
  },
  LOGIN_REFUSED: {
    exitCode: ExitCode.refused,
    cause: 'The server accepted none of the keys for this user.',
    fix: "Check the user name and the key. An administrator's public key belongs in C:\\ProgramData\\ssh\\administrators_authorized_keys, in ASCII or UTF-8 encoding (PowerShell's > writes UTF-16), with an ACL that names only SYSTEM and Administrators.",
  },
  PASSWORD_REFUSED: {
    exitCode: ExitCode.refused,
    cause: 'The server did not accept the password. It is sent once only, so as not to lock the account.',
    fix: 'Check the user name and password, and that the account is neither locked nor expired.',
  },
  HOST_KEY_CHANGED: {
    exitCode: ExitCode.refused,
    cause: 'The server showed another host key than the one expected.',
    fix: 'If the machine was rebuilt, remove its old key with ssh-keygen -R. If not, another machine is answering in its place.',
  },
  HOST_KEY_UNKNOWN: {
    exitCode: ExitCode.refused,
    cause: 'The host key is not in known_hosts, and the policy is strict.',
    fix: "Compare the fingerprint with the machine's own, then add the key to known_hosts or pass --host-key.",
  },
  HOST_KEY_REVOKED: {
    exitCode: ExitCode.refused,
    cause: 'known_hosts marks the host key as @revoked.',
    fix: 'Give the machine a new host key.',
  },
  SFTP_SPOILED: {
    exitCode: ExitCode.failed,
    cause: 'The login shell printed text into the SFTP stream.',
    fix: "Make the login user's PowerShell profile ($PROFILE, and those for all users) or cmd.exe's AutoRun print nothing.",
  },
  SFTP_UNAVAILABLE: {
    exitCode: ExitCode.failed,
    cause: 'The server offers no SFTP.',
    fix: 'Add "Subsystem sftp sftp-server.exe" to C:\\ProgramData\\ssh\\sshd_config and restart sshd.',
  },
  CHANNEL_REFUSED: {
    exitCode: ExitCode.failed,
    cause: 'The server would not open another session on the connection.',
    fix: 'Set MaxSessions in sshd_config to 10, its default.',
  },
  EXEC_FAILED: {
    exitCode: ExitCode.failed,
    cause: 'The script given to exec ended with a code other than 0, which exec passes on.',
    fix: "See the script's own output, in stdout and stderr.",
  },
  HOST_NOT_STARTED: {
    exitCode: ExitCode.failed,
    cause: 'Another host had failed, so exec with --stop-on-error ran nothing on this one.',
    fix: 'Mend that failure, then run the script on the hosts that are left.',
  },
  HOST_CLOSED: {
    exitCode: ExitCode.failed,
    cause: 'A program used a host after closing it.',
    fix: 'Call connect again.',
  },
  KEY_FILE_UNUSABLE: {
    exitCode: ExitCode.failed,
    cause: 'sshd does not use administrators_authorized_keys, so winnode does not change it.',
    fix: "Check the file's keys, leave only SYSTEM and Administrators in its ACL, and name it in sshd_config. To manage this host's keys in another way, pass --skip authorized-keys.",
  },
  KEY_NOT_PROVEN: {
    exitCode: ExitCode.failed,
    cause: 'No login with one of authorizedKeys succeeded, so no old key was removed.',
    fix: 'Name the new key first in ssh.identity, and check that sshd reads administrators_authorized_keys for this user and allows that kind of key.',
  },
  METADATA_UNAVAILABLE: {
    exitCode: ExitCode.failed,
    cause: "The host's cloud did not tell it the name that its Node needs.",
    fix: 'Check that the VM has its metadata service on and a route to it, or give the name with --node-name. For a host outside that cloud, set cloud: none.',
  },
} as const;

export type ConnectErrorCode = keyof typeof errorCatalog;

export const connectError = errorFactory<ConnectErrorCode>(errorCatalog);

/** A new error with the same code, not yet labelled with a host or step. */
export function restate(
  error: WinnodeError,
  { message = error.message, hint = error.hint, retryable = error.retryable } = {},
): WinnodeError {
  const { code, exitCode, cause, details } = error;
  return new WinnodeError(
    code,
    message,
    { exitCode, cause: message, fix: hint },
    { cause, retryable, details },
  );
}
