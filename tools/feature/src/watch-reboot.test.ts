import { afterEach, expect, jest, test } from '@jest/globals';
import { featureError } from './errors.js';
import { watchReboot } from './watch-reboot.js';

afterEach(() => void jest.restoreAllMocks());

const refusal = featureError('REBOOT_REFUSED', 'shutdown.exe refused to reboot the host (Windows error 21).');
const oldBoot = { state: null, scheduled: false };
const newBoot = { ...oldBoot, state: { features: [] } };

/** A host that gives these answers, two minutes apart, and then stays in its old boot. */
function watch(answers, options = {}) {
  let now = 0;
  jest.spyOn(performance, 'now').mockImplementation(() => now);
  const call = async () => {
    now += 120_000;
    const answer = answers.shift() ?? oldBoot;
    if (answer instanceof Error) throw answer;
    return answer;
  };
  const host = { name: 'vm', connected: true, call };
  return watchReboot(host, { from: '1', features: [], settleMs: 0 }, options);
}

test('a refusal of the first request ends the wait', async () => {
  await expect(watch([refusal, newBoot])).rejects.toBe(refusal);
});

test('a refusal after an accepted request does not', async () => {
  expect(await watch([oldBoot, refusal, newBoot])).toEqual(newBoot.state);
});

test('if the host then never goes down, the error names the refusal', async () => {
  await expect(watch([oldBoot, refusal], { rebootTimeoutMs: 3000 })).rejects.toMatchObject({
    code: 'REBOOT_NOT_STARTED',
    message: expect.stringContaining('Windows error 21'),
  });
});
