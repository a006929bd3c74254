import { readdirSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { startLab } from '../lab/index.js';
import { namesWith } from '../windows/report.js';
import { runWindowsSuite } from './commands.js';

test('the suite for real hosts passes under Wine, and names what Wine cannot answer', async () => {
  // Without a count of boots, the reboot is proven by a real volatile key.
  const lab = await startLab({ os: 'wine', faults: ['missing-boot-id'] });
  try {
    const [vm] = lab.hosts;
    const { code, result } = await runWindowsSuite(lab);
    expect(result.results.filter(({ outcome }) => ['failed', 'not run'].includes(outcome))).toEqual([]);
    expect(namesWith(result, 'unanswered')).toEqual([
      'powershell.exe is 5.1, on .NET Framework 4.7 or later',
      "5.1 writes a command's empty output as {} in JSON",
      'Get-NetTCPConnection names the process of a listener',
      "a program's redirected stderr ends a script that stops at errors",
      'a program that only appends goes on at the start of an emptied file',
      'a junction reads as a link, and removing it spares its target',
      'a killed service stops with 1067',
      'recovery starts a killed service again',
    ]);
    expect([code, result.facts.powerShellVersion]).toEqual([0, expect.stringMatching(/^7\./)]);
    expect(readdirSync(vm.drive).filter((name) => name.startsWith('winnode-test'))).toEqual([]);
  } finally {
    await lab.stop();
  }
});
