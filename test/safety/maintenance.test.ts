import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { waitFor } from '../lab/cluster/index.js';
import { journalOf } from '../support/winnode.js';
import { hostOperationName } from '../sweep/operations.js';
import { inService, useFleet } from './fleet.js';
import { during } from './moments.js';

const fleet = useFleet({ hosts: 1 });

function script(...lines: string[]): string[] {
  const path = join(fleet.lab.dir, 'patch.ps1');
  writeFileSync(path, lines.join('\r\n'));
  return ['--run', path];
}

describe('a script that outlives its interrupted run', () => {
  const has = (path) => existsSync(fleet.hosts[0].localPath(path));

  /** The script goes on until C:\go.txt exists. */
  async function interruptScript(): Promise<void> {
    const flags = script(
      "Set-Content -LiteralPath 'C:\\started.txt' -Value 1",
      "while (-not (Test-Path -LiteralPath 'C:\\go.txt')) { Start-Sleep -Milliseconds 300 }",
      "Set-Content -LiteralPath 'C:\\finished.txt' -Value 1",
    );
    const run = fleet.start('maintain', fleet.hosts, {}, ...flags);
    await during(
      run,
      waitFor('the script', () => has('C:\\started.txt')),
    );
    run.child.kill('SIGINT');
    expect((await run.finished).code).toBe(130);
  }

  test('is reported by status and preflight', async () => {
    await interruptScript();
    const running = expect.stringMatching(/script .*still running/);
    expect((await fleet.run('status', fleet.hosts)).hosts).toMatchObject([
      { state: 'Degraded', reasons: expect.arrayContaining([running]) },
    ]);
    expect((await fleet.run('preflight', fleet.hosts)).hosts[0].warnings).toContainEqual(running);
  });

  test.each([
    ['bootstrap', [], inService()],
    ['upgrade', [], inService()],
    ['maintain', [], inService()],
    ['reset', ['--yes'], undefined],
  ])('is waited for by %s, which then removes its files', async (verb, flags, end) => {
    const [host] = fleet.hosts;
    await interruptScript();
    const waiting = new Promise<void>((resolve) =>
      fleet.hostHooks.push((_host, operation) => {
        if (hostOperationName(host, operation, 0).includes('Complete-Maintenance')) resolve();
      }),
    );
    const run = fleet.start(verb, [host], {}, ...flags);
    await during(run, waiting);
    // A whole run of another command passes, and the node is still as the script needs it.
    expect((await fleet.run('status', [host])).hosts).toMatchObject([{ state: 'Degraded' }]);
    expect(await fleet.condition(host)).toEqual({ ...inService(), cordoned: true });
    writeFileSync(host.localPath('C:\\go.txt'), '');

    expect((await run.finished).outcome).toBe('ok');
    expect([has('C:\\finished.txt'), has('C:\\k\\maintain')]).toEqual([true, false]);
    expect((await fleet.node(host)) && (await fleet.condition(host))).toEqual(end);
  });
});

describe('a script whose cmdlets fail', () => {
  const failing = () =>
    script("Get-Item -LiteralPath 'C:\\no-such'", "Remove-Item -LiteralPath 'C:\\nor-this'");

  test('has its errors counted, with a warning', async () => {
    const result = await fleet.run('maintain', fleet.hosts, {}, ...failing());
    expect(result).toMatchObject({
      outcome: 'ok',
      hosts: [{ scriptErrors: 2, warnings: [expect.stringContaining('2 errors')] }],
    });
  });

  test('fails the node with --stop-on-error, before any reboot', async () => {
    const { result, reboots } = await journalOf(fleet.hosts[0], () =>
      fleet.run('maintain', fleet.hosts, {}, ...failing(), '--stop-on-error'),
    );
    expect([result.outcome, result.code, reboots]).toEqual([
      expect.stringMatching(/^MAINTENANCE_FAILED[^]*no-such/),
      1,
      0,
    ]);
  });
});
