import { libraries } from '../workspace.js';
import { code, load, prose, unpaddedTable } from './parts.js';

/**
 * A table for each package's own codes. Programs match on a code alone, so it must mean one thing: a catalog
 * may repeat a code only by taking its description from a package that it depends on.
 */
export async function errorsSection() {
  const catalogs = new Map();
  for (const { manifest } of libraries)
    catalogs.set(manifest.name, (await load(manifest.name)).errorCatalog ?? {});
  const ownerByCode = new Map();
  const sections = ['## Error codes'];
  for (const { manifest } of libraries) {
    const isTakenOver = ([name, description]) =>
      Object.keys(manifest.dependencies ?? {}).some((other) => catalogs.get(other)?.[name] === description);
    const own = Object.entries(catalogs.get(manifest.name)).filter((entry) => !isTakenOver(entry));
    if (own.length === 0) continue;
    const rows = own.map(([name, { exitCode, retryable, cause, fix }]) => {
      if (ownerByCode.has(name))
        throw new Error(`The error code ${name} is in both ${ownerByCode.get(name)} and ${manifest.name}.`);
      ownerByCode.set(name, manifest.name);
      return [code(name), exitCode, retryable ? 'Yes' : 'No', prose(cause), prose(fix)];
    });
    sections.push(`### ${manifest.name}`, unpaddedTable(['Code', 'Exit', 'Retryable', 'Cause', 'Fix'], rows));
  }
  return sections.join('\n\n');
}
