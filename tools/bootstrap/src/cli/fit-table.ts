import { formatTable } from '@winnode/core/cli';

/** A table that the terminal wraps is unreadable, so it does without the `spare` columns, one by one, until it fits. */
export function fitTable(
  rows: readonly string[][],
  width: number | undefined,
  spare: readonly string[],
): string {
  const table = formatTable(rows);
  const [heading, ...others] = spare;
  if (!width || heading === undefined || table.split('\n').every(({ length }) => length <= width))
    return table;
  const fewer = rows.map((row) => row.filter((_, column) => rows[0]?.[column] !== heading));
  return fitTable(fewer, width, others);
}
