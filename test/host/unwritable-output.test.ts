import { spawnSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from '@jest/globals';

// A command that prints on both streams in the middle of its work, and then gives a long result.
const program = `
  import { writeFileSync } from 'node:fs';
  import { setTimeout as sleep } from 'node:timers/promises';
  import { runTool } from '@winnode/core/cli';
  async function run(_, context) {
    for (const stream of ['stdout', 'stderr']) context.write(stream, 'working\\n');
    await sleep(50);
    writeFileSync(process.env.DONE, '');
    return { text: 'x'.repeat(200_000), data: {}, exitCode: Number(process.env.CODE) };
  }
  process.argv = ['node', 'tool'];
  await runTool({ version: '1', commands: [{ name: 'work', summary: 'Work', examples: [], run }] }, 'work');`;

let dir;
beforeEach(() => {
  dir = mkdtempSync(join(tmpdir(), 'winnode-output-'));
});
afterEach(() => rmSync(dir, { recursive: true }));

function shell(line, more = {}) {
  const done = join(dir, 'done');
  const env = {
    PATH: process.env.PATH,
    NODE: process.execPath,
    PROGRAM: program,
    DONE: done,
    OUT: join(dir, 'out'),
    CODE: '0',
    ...more,
  };
  const script = `set -o pipefail; work() { "$NODE" --input-type=module -e "$PROGRAM"; }; ${line}`;
  const { status, stderr } = spawnSync('bash', ['-c', script], {
    env,
    cwd: new URL('..', import.meta.url),
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  return { status, finished: existsSync(done), told: stderr.includes('[RESULT_UNWRITABLE]') };
}

test.each([
  ['a full stderr', 'work 2>/dev/full', {}, 0, false],
  ['a full stdout', 'work >/dev/full', {}, 1, true],
  ['both full', 'work &>/dev/full', {}, 1, false],
  ['a full stdout and an exit code of its own', 'work >/dev/full', { CODE: '6' }, 6, true],
  ['a file that fills up within the result', 'ulimit -f 1; work >"$OUT"', {}, 1, true],
  ['a reader that leaves early', 'work | head -c 1', {}, 0, false],
])('the work ends despite %s', (_, line, env, status, told) => {
  expect(shell(line, env)).toEqual({ status, finished: true, told });
});

test('a file that takes both streams gets them whole and in order', () => {
  expect(shell('work &>"$OUT"').status).toBe(0);
  expect(readFileSync(join(dir, 'out'), 'utf8')).toBe(`working\nworking\n${'x'.repeat(200_000)}\n`);
});
