import table from 'text-table';
import { printableLine } from '../redact.js';

/** Left-aligned columns, two spaces apart. Each row is one line, whatever its cells hold. */
export function formatTable(given: readonly (readonly string[])[]): string {
  return table(given.map((row) => row.map(printableLine)));
}
