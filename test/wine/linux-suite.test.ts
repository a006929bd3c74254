// This needs no Wine. It runs beside its twin for Wine because it is too slow for `npm test`.
import { expect, test } from '@jest/globals';
import { startLab } from '../lab/index.js';
import { namesWith } from '../windows/report.js';
import { runWindowsSuite } from './commands.js';

test('the suite for real hosts passes on a Linux lab host, names what it cannot ask, and cleans up', async () => {
  const lab = await startLab({ shell: 'powershell', timings: { powershellStart: 0 } });
  try {
    const [vm] = lab.hosts;
    const { code, result } = await runWindowsSuite(lab);
    expect(result.results.filter(({ outcome }) => ['failed', 'not run'].includes(outcome))).toEqual([]);
    expect(namesWith(result, 'unanswered')).toEqual([
      'powershell.exe is 5.1, on .NET Framework 4.7 or later',
      "5.1 writes a command's empty output as {} in JSON",
      'a program that only appends goes on at the start of an emptied file',
    ]);
    expect([code, vm.features.state('Containers')]).toEqual([0, 'Installed']);
    expect(JSON.stringify(vm.snapshot()).match(/winnode-test-[^"]*/g)).toBeNull();
  } finally {
    await lab.stop();
  }
});
