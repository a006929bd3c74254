// Bundles the named packages, or every package and the root one. build-types.js adds their declarations.
import { execFileSync } from 'node:child_process';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { libraries, packages, root, rootManifest, sourceBySpecifier, syncFolder } from './workspace.js';

async function bundle(folder, options) {
  const { outputFiles } = await build({
    absWorkingDir: folder,
    outdir: 'dist',
    write: false,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    loader: { '.ps1': 'text', '.yaml': 'text' },
    logLevel: 'warning',
    ...options,
  });
  return outputFiles.map(({ path, text }) => [path, text]);
}

function writeDist(folder, files) {
  // An entry must not appear before the chunks that it imports.
  const isEntry = ([path]) => !/-[A-Z0-9]{8}\.js$/.test(path);
  const ordered = files.toSorted((first, second) => isEntry(first) - isEntry(second));
  syncFolder(join(folder, 'dist'), new Map(ordered), { keep: (name) => name.endsWith('.d.ts') });
}

async function buildPackage({ folder, entries }) {
  const entryPoints = entries.map(({ source }) => source);
  writeDist(folder, await bundle(folder, { entryPoints, packages: 'external' }));
}

function toolBin(name) {
  const command = name.replace('winnode-', '');
  return `#!/usr/bin/env node\nimport { runCommand } from './cli.js';\n\nawait runCommand('${command}');\n`;
}

// The root package holds the workspace's code itself, so it installs without any @winnode/* package.
// Its libraries are bundled apart: sharing chunks with them would make the command load more at start-up.
async function buildRoot() {
  const options = { alias: sourceBySpecifier, external: Object.keys(rootManifest.dependencies) };
  const command = { winnode: 'tools/cli/src/winnode.ts', cli: 'tools/cli/src/index.ts' };
  const library = Object.fromEntries(libraries.map(({ name }) => [name, `tools/${name}/src/index.ts`]));
  const toolBins = Object.entries(rootManifest.bin).filter(([name]) => name !== 'winnode');
  writeDist(root, [
    ...(await bundle(root, { ...options, entryPoints: command })),
    ...(await bundle(root, { ...options, entryPoints: library, outdir: 'dist/lib' })),
    ...toolBins.map(([name, path]) => [join(root, path), toolBin(name)]),
  ]);
}

// yargs needs longer to load and lay out a page than --help may take, so each package's bins get theirs ready-made.
function buildHelp() {
  const pages = Object.entries(
    JSON.parse(execFileSync(process.execPath, [join(root, 'dist/winnode.js'), '__help'])),
  );
  for (const { folder, manifest } of [{ folder: root, manifest: rootManifest }, ...packages]) {
    if (!manifest.bin) continue;
    const own = pages.filter(
      ([name]) => manifest.bin.winnode ?? manifest.bin[`winnode-${name.split(' ')[0]}`],
    );
    const file = new Map([[join(folder, 'dist/help.json'), JSON.stringify(Object.fromEntries(own))]]);
    syncFolder(join(folder, 'dist'), file, { keep: () => true });
  }
}

const named = process.argv.slice(2);
const unknown = named.find((name) => !packages.some((candidate) => candidate.name === name));
if (unknown) throw new Error(`There is no package tools/${unknown}.`);
await Promise.all(
  named.length > 0
    ? packages.filter(({ name }) => named.includes(name)).map(buildPackage)
    : [...packages.map(buildPackage), buildRoot()],
);
if (named.length === 0) buildHelp();
// The pages come from the root package's build, so these may be out of date.
for (const name of named) rmSync(join(root, 'tools', name, 'dist/help.json'), { force: true });
