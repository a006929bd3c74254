// Helpers for giving cmdlet output.
import { WindowsError } from '../windows/errors.js';

/** A member of one of the enums in Enums.cs. */
export function enumValue(type: string, name: string): object {
  return { $enum: type, name };
}

/** PowerShell's -like. */
export function like(text: string, pattern: string): boolean {
  const source = pattern
    .replace(/[.+^${}()|\\[\]]/g, '\\$&')
    .replaceAll('*', '.*')
    .replaceAll('?', '.');
  return new RegExp(`^${source}$`, 'is').test(text);
}

export const noPrompts = (): WindowsError =>
  new WindowsError(
    0,
    'Windows PowerShell is in NonInteractive mode. Read and Prompt functionality is not available.',
  );

export const sameText = (a: unknown, b: unknown): boolean =>
  String(a).toLowerCase() === String(b).toLowerCase();

/** The items that the patterns name, or all when there are none. A plain name that matches nothing is an error. */
export function pick<T>(
  items: T[],
  patterns: string[] | undefined,
  nameOf: (item: T) => string,
  missing: (name: string) => string,
): T[] {
  return (patterns ?? ['*']).flatMap((pattern) => {
    const found = items.filter((item) => like(nameOf(item), pattern));
    if (found.length === 0 && !/[*?]/.test(pattern)) throw new WindowsError(2, missing(pattern));
    return found;
  });
}
