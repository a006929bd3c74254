// The built bins, with no host.
import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { packages, root, rootManifest } from '../../scripts/workspace.js';

const run = (args, input) =>
  spawnSync(process.execPath, args, { cwd: root, env: {}, encoding: 'utf8', input });

test('--help gives the stored page, and loads none of the large libraries', () => {
  const hooks = `export function resolve(name, context, next) {
    if (/^(?:yargs|winston|log-update|ssh2|zod|undici|yaml)$/.test(name)) throw new Error('It loads ' + name);
    return next(name, context);
  }`;
  const moduleUrl = (code) => `data:text/javascript,${encodeURIComponent(code)}`;
  const watch = moduleUrl(`(await import('node:module')).register(${JSON.stringify(moduleUrl(hooks))})`);
  const pages = JSON.parse(readFileSync(join(root, 'dist', 'help.json'), 'utf8'));
  expect(run(['--import', watch, 'dist/winnode.js', 'bootstrap', '--help'])).toMatchObject({
    stdout: `${pages.bootstrap}\n`,
    stderr: '',
  });
  const printed = (...args) => run(['--import', watch, ...args]).stdout;
  expect(printed('tools/cli/bin/winnode.js', '-h')).toBe(`${pages['']}\n`);
  expect(printed('dist/winnode.js', 'help', 'service', 'ensure')).toBe(`${pages['service ensure']}\n`);
  expect(printed('tools/connect/bin/winnode-exec.js', '--help')).toContain('Usage: winnode-exec ');
  expect(run(['--import', watch, 'dist/winnode.js', 'version']).stderr).toContain('It loads yargs');
});

test('version lists winnode, each tool that has commands, and Node.js', () => {
  const withBins = packages.filter(({ name, manifest }) => name !== 'cli' && manifest.bin);
  expect(JSON.parse(run(['dist/winnode.js', 'version', '--json']).stdout)).toEqual({
    ok: true,
    changed: false,
    version: rootManifest.version,
    nodejs: process.versions.node,
    tools: Object.fromEntries(withBins.map(({ name, manifest }) => [name, manifest.version])),
  });
});

test('a hint gives the path of a page in the root package, and none in a single tool', () => {
  const args = ['-c', '-', '--log-format', 'json'];
  const errorOf = (...bin) => JSON.parse(run([...bin, ...args], 'version: 1\nhots: []\n').stderr);
  expect(errorOf('dist/winnode.js', 'status')).toMatchObject({
    level: 'error',
    code: 'BAD_INPUT',
    hint: expect.stringContaining(`See ${join(root, 'docs', 'reference.md')}`),
  });
  expect(errorOf('tools/bootstrap/bin/winnode-status.js').hint).toBe(
    "Check the field's exact name and its type.",
  );
});

test("a single tool's usage names its own bin", () => {
  expect(run(['tools/service/bin/winnode-service.js', 'ensrue'])).toMatchObject({
    status: 2,
    stderr:
      'error: Unknown command "ensrue". Did you mean "ensure"? [USAGE]\nhint: Run: winnode-service --help\n',
  });
});
