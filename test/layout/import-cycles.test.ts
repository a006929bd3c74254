import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join, relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';

const ts = createRequire(import.meta.url)('typescript');
const tools = fileURLToPath(new URL('../../tools', import.meta.url));

/** Static, dynamic and type-only imports, and re-exports. */
const specifiersIn = (text) => ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName);

function sourceOf(specifier, importer) {
  if (specifier.startsWith('.')) return join(dirname(importer), specifier.replace(/\.js$/, '.ts'));
  const [, name, subpath] = /^@winnode\/([^/]+)(.*)$/.exec(specifier) ?? [];
  if (!name) return undefined;
  const { exports } = JSON.parse(readFileSync(join(tools, name, 'package.json'), 'utf8'));
  return join(tools, name, exports[`.${subpath}`]['@winnode/source']);
}

function importGraph() {
  const files = readdirSync(tools)
    .map((name) => join(tools, name, 'src'))
    .filter((folder) => existsSync(folder))
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((file) => join(folder, file)))
    .filter((file) => /(?<!\.test)\.ts$/.test(file));
  const importsOf = (file) =>
    specifiersIn(readFileSync(file, 'utf8'))
      .map((specifier) => sourceOf(specifier, file))
      .filter((source) => source?.endsWith('.ts'))
      .map((source) => relative(tools, source));
  return new Map(files.map((file) => [relative(tools, file), [...new Set(importsOf(file))]]));
}

function cyclesIn(graph) {
  const cycles = [];
  const seen = new Set();
  function visit(file, trail) {
    if (trail.includes(file)) cycles.push([...trail.slice(trail.indexOf(file)), file].join(' -> '));
    if (seen.has(file)) return;
    seen.add(file);
    for (const next of graph.get(file)) visit(next, [...trail, file]);
  }
  for (const file of graph.keys()) visit(file, []);
  return cycles;
}

test('a cycle is found through every form of import, and a shared import is none', () => {
  const texts = {
    a: "import type { B } from 'b'; import 'shared';",
    b: "export * from 'c'; import 'shared';",
    c: "const load = () => import('d');",
    d: "type A = import('a').A;",
    shared: '',
  };
  const graph = new Map(Object.entries(texts).map(([name, text]) => [name, specifiersIn(text)]));
  expect(cyclesIn(graph)).toEqual(['a -> b -> c -> d -> a']);
});

test('no source file imports itself, by way of any others', () => {
  const graph = importGraph();
  expect(graph.get(join('node', 'src', 'wait.ts'))).toContain(join('cluster', 'src', 'index.ts'));
  expect(cyclesIn(graph)).toEqual([]);
});
