// Asks the host a question in PowerShell, with the product's own scripts loaded.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { isWinnodeError } from '@winnode/core';
import { Unanswered, type Bench, type Check } from './check.js';

const productScripts = `transfer/files transfer/acl transfer/files-swap service/firewall service/service-state
  service/service-control service/service-apply feature/feature-state network/task fleet/maintain
  preflight/preflight render/rotate-logs fleet/defender-state network/network`.split(/\s+/);
const scripts = [...productScripts.map((name) => `../../powershell/${name}.ps1`), './probe.ps1'].map((path) =>
  readFileSync(new URL(path, import.meta.url), 'utf8'),
);

/** Gives the script's outputs, joined by spaces. */
export function ask(
  { host, folder, name, options }: Pick<Bench, 'host' | 'folder' | 'name' | 'options'>,
  script: string,
  program = '',
): Promise<string> {
  const args = { Text: script, Folder: folder, Name: name, Program: program };
  return host.call<string>({ scripts, function: 'Invoke-Probe', args, timeoutMs: 300_000, ...options });
}

export interface Assumption {
  readonly name: string;
  readonly script: string;
  readonly expected: string | RegExp;
  /** Only Windows PowerShell on .NET Framework can tell. */
  readonly genuineOnly?: boolean;
  /** Why Wine cannot tell. */
  readonly wineLacks?: string;
  readonly flag?: Check['flag'];
}

export function assume({ name, script, expected, genuineOnly, wineLacks, flag }: Assumption): Check {
  const run = async (bench: Bench): Promise<void> => {
    if (genuineOnly && !bench.genuine) throw new Unanswered('It needs Windows PowerShell on .NET Framework.');
    if (wineLacks && bench.underWine) throw new Unanswered(wineLacks);
    const program = script.includes('ScratchService') ? await bench.serviceProgram() : '';
    const answer = await ask(bench, script, program).catch((error: unknown) => {
      throw isWinnodeError(error, 'SCRIPT_FAILED') ? new Unanswered(error.message) : error;
    });
    const agrees = typeof expected === 'string' ? answer === expected : expected.test(answer);
    assert.ok(agrees, `Expected ${expected}, and the host said ${answer || 'nothing'}.`);
  };
  return { name, flag, run };
}
