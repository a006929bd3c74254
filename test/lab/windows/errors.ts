const messages: Record<number, string> = {
  2: 'The system cannot find the file specified.',
  3: 'The system cannot find the path specified.',
  5: 'Access is denied.',
  6: 'The handle is invalid.',
  32: 'The process cannot access the file because it is being used by another process.',
  80: 'The file exists.',
  87: 'The parameter is incorrect.',
  112: 'There is not enough space on the disk.',
  123: 'The filename, directory name, or volume label syntax is incorrect.',
  145: 'The directory is not empty.',
  183: 'Cannot create a file when that file already exists.',
  193: '%1 is not a valid Win32 application.',
  206: 'The filename or extension is too long.',
  267: 'The directory name is invalid.',
  1051: 'A stop control has been sent to a service that other running services are dependent on.',
  1052: 'The requested control is not valid for this service.',
  1053: 'The service did not respond to the start or control request in a timely fashion.',
  1055: 'The service database is locked.',
  1056: 'An instance of the service is already running.',
  1057: 'The account name is invalid or does not exist, or the password is invalid for the account name specified.',
  1058: 'The service cannot be started, either because it is disabled or because it has no enabled devices associated with it.',
  1059: 'Circular service dependency was specified.',
  1060: 'The specified service does not exist as an installed service.',
  1061: 'The service cannot accept control messages at this time.',
  1062: 'The service has not been started.',
  1067: 'The process terminated unexpectedly.',
  1068: 'The dependency service or group failed to start.',
  1072: 'The specified service has been marked for deletion.',
  1073: 'The specified service already exists.',
  1075: 'The dependency service does not exist or has been marked for deletion.',
  1078: 'The name is already in use as either a service name or a service display name.',
  1115: 'A system shutdown is in progress.',
  1116: 'Unable to abort the system shutdown because no shutdown was in progress.',
  1175: 'Unable to remove the file to be replaced.',
  1190: 'A system shutdown has already been scheduled.',
  1332: 'No mapping between account names and security IDs was done.',
  1336: 'The access control list (ACL) structure is invalid.',
  1717: 'The interface is unknown.',
};

const germanMessages: Record<number, string> = {
  2: 'Das System kann die angegebene Datei nicht finden.',
  5: 'Zugriff verweigert',
  1060: 'Der angegebene Dienst ist kein installierter Dienst.',
  1332: 'Zuordnungen von Kontennamen und Sicherheitskennungen wurden nicht durchgeführt.',
};

export function errorText(code: number, german = false): string {
  if (german) return germanMessages[code] ?? 'Der Vorgang konnte nicht ausgeführt werden.';
  return messages[code] ?? `Error ${code}.`;
}

/** A refusal by Windows, with its system error number. 0 is a cmdlet's own error, which has none. */
export class WindowsError extends Error {
  constructor(
    readonly code: number,
    message = errorText(code),
  ) {
    super(message);
  }
}

export function pathError(code: number, path: string): WindowsError {
  return new WindowsError(code, `${errorText(code).replace(/\.$/, '')}: '${path}'.`);
}
