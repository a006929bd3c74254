import { win32 } from 'node:path';
import { coreError } from '../error-catalog.js';

/** Windows PowerShell 5.1 and OpenSSH 7.7 are held to MAX_PATH. */
export const maxWindowsPath = 259;
const maxName = 255;
const reservedName = /^(?:CON|PRN|AUX|NUL|CONIN\$|CONOUT\$|(?:COM|LPT)[1-9\u00b9\u00b2\u00b3]) *(?:\..*)?$/is;

/** Why Windows cannot hold one file or folder name, if it cannot. */
export function windowsNameProblem(name: string): string | undefined {
  if (name === '') return 'is empty';
  const forbidden = /[<>:"/\\|?*]/.exec(name);
  if (forbidden) return `holds the character ${forbidden[0]}`;
  if ([...name].some((character) => character < ' ')) return 'holds a control character';
  if (/\p{Cs}/u.test(name)) return 'is not valid Unicode';
  if (/[. ]$/.test(name)) return 'ends in a dot or a space';
  if (reservedName.test(name)) return 'is reserved for a device';
  return name.length > maxName ? `is longer than ${maxName} characters` : undefined;
}

/** Checks a full Windows path and gives its one spelling: `c:/k/` becomes `C:\k`. */
export function normalizeWindowsPath(path: string, what = 'The path', maxLength = maxWindowsPath): string {
  if (!/^[a-z]:[\\/]/i.test(path)) {
    throw coreError('BAD_WINDOWS_PATH', `${what} "${path}" does not start with a drive and a backslash.`);
  }
  const names = path
    .slice(3)
    .split(/[\\/]/)
    .filter((name) => name !== '' && name !== '.');
  for (const name of names) {
    const problem = name === '..' ? 'leaves its folder' : windowsNameProblem(name);
    if (problem) {
      throw coreError('BAD_WINDOWS_PATH', `${what} "${path}" has the name "${name}", which ${problem}.`, {
        hint: 'Choose another name.',
      });
    }
  }
  const normalized = `${path.slice(0, 2).toUpperCase()}\\${names.join('\\')}`;
  if (normalized.length > maxLength) {
    throw coreError(
      'BAD_WINDOWS_PATH',
      `${what} "${path}" has ${normalized.length} characters; the limit is ${maxLength}.`,
      { hint: 'Choose a shorter folder or name.' },
    );
  }
  return normalized;
}

/** Equal for two spellings of one path. NTFS folds case one character at a time, so ß stays ß. */
export function windowsPathKey(path: string): string {
  const normalized = win32.normalize(path).replace(/\\$/, '');
  // A plan asks for thousands of keys, and nearly all are of plain ASCII.
  if (/^[ -~]*$/.test(normalized)) return normalized.toUpperCase();
  return [...normalized]
    .map((character) => (character.toUpperCase().length === 1 ? character.toUpperCase() : character))
    .join('');
}
