import { execFile } from 'node:child_process';
import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, expect, test } from '@jest/globals';
import { OpenSshBench } from './sshd.js';

const bench = new OpenSshBench();
afterAll(() => bench.stop());

test('200 cycles of connect and inspect leave no handles and no memory behind', async () => {
  // Only the client is measured, so a canned reply stands in for 230 starts of PowerShell.
  const reply = Buffer.from(JSON.stringify({ result: { hostName: 'canned', clockMs: 0 } })).toString(
    'base64',
  );
  const marker = `$(echo "$6" | base64 -d | tr -d '\\0' | grep -Eo 'winnode[0-9a-f]{16}')`;
  writeFileSync(join(bench.folder, 'powershell.exe'), `#!/bin/sh\necho "${marker}${reply}"\n`);
  chmodSync(join(bench.folder, 'powershell.exe'), 0o755);
  const { target } = await bench.start({
    config: [`SetEnv HOME=${bench.folder} PATH=${bench.folder}:/usr/bin:/bin`],
  });

  const program = fileURLToPath(new URL('cycles.js', import.meta.url));
  const job = JSON.stringify({ target, options: bench.options(), cycles: 200 });
  // It must also exit by itself, and print no warning about listeners.
  const { stdout, stderr } = await promisify(execFile)(process.execPath, [
    '--expose-gc',
    '--max-opt=0',
    program,
    job,
  ]);
  const { before, after } = JSON.parse(stdout);
  expect(stderr).toBe('');
  expect(after.handles).toBeLessThanOrEqual(before.handles);
  expect((after.bytes - before.bytes) / 200).toBeLessThan(2000);
});
