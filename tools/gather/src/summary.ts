import { printable } from '@winnode/core';
import type { Missing } from './collection.js';

export interface HostSummary {
  name: string;
  /** Its folder in the archive. */
  folder: string;
  causes: string[];
  missing: Missing[];
}

function section(heading: string, lines: readonly string[]): string[] {
  return [`  ${heading}`, ...lines.map((line) => `  - ${line.replace(/\s+/g, ' ')}`)];
}

/** Parts that failed for one reason share a line. */
function missingLines(missing: readonly Missing[]): string[] {
  return [...new Set(missing.map(({ why }) => why))].map((reason) => {
    const parts = missing.filter(({ why }) => why === reason).map(({ what }) => what);
    return `${parts.join(', ')}: ${reason}`;
  });
}

export function formatSummary(hosts: readonly HostSummary[], time: Date): string {
  const lines = hosts.flatMap(({ name, folder, causes, missing }) => [
    '',
    `${name} (in ${folder}/)`,
    ...section(
      causes.length > 0 ? 'Likely causes, the likeliest first:' : 'No likely cause was found.',
      causes,
    ),
    ...(missing.length > 0 ? section('Not collected:', missingLines(missing)) : []),
  ]);
  return printable(
    [`Gathered by winnode at ${time.toISOString()}. Secrets are masked.`, ...lines, ''].join('\n'),
  );
}
