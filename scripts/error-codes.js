// Core cannot import the other packages, so the union of all their error codes is written into it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { writeOrCheck } from './generated.js';
import { libraries, root, run } from './workspace.js';

const name = 'tools/core/src/error-codes.ts';

/** From the built catalogs. The declarations are built again if the union has changed. */
export async function updateErrorCodes() {
  const modules = await Promise.all(libraries.map(({ entries }) => import(pathToFileURL(entries[0].built))));
  const codes = new Set(modules.flatMap(({ errorCatalog = {} }) => Object.keys(errorCatalog)));
  const text = `// Made by \`npm run api\` from every package's errorCatalog.

/** Every error code of this release. */
export type KnownErrorCode =
${[...codes]
  .toSorted()
  .map((code) => `  | '${code}'`)
  .join('\n')};
`;
  const read = () => readFileSync(join(root, name), 'utf8');
  const before = read();
  writeOrCheck({ [name]: text }, 'npm run api');
  if (read() !== before) run('node scripts/build-types.js');
}
