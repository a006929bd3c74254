// Not wrap-ansi, which every --help would then have to load.

function foldLine(line: string, width: number): string {
  if (line.length <= width) return line;
  const [columns = ''] = /^.*\S {2,}|^ *(?:-|\d+\.) /.exec(line.slice(0, width / 2)) ?? [];
  const head = columns || ' '.repeat(line.length - line.trimStart().length);
  const hang = ' '.repeat(head.length + (columns ? 0 : 2));
  const words = new RegExp(`\\S(?:.{0,${Math.max(width - hang.length, 20) - 2}}\\S)?(?=\\s|$)|\\S+`, 'g');
  return head + (line.slice(head.length).match(words) ?? []).join(`\n${hang}`);
}

/**
 * Breaks long lines between words. The rest of a line goes under its last column, or is indented if it has none.
 * Pass the stream's `columns`. A file or a pipe has none, and so keeps its lines whole.
 */
export function foldLines(text: string, columns: number | undefined): string {
  return columns ? text.replace(/^.+/gm, (line) => foldLine(line, columns)) : text;
}
