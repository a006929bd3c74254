import { expect, jest, test } from '@jest/globals';
import type { CommandContext } from '@winnode/core/cli';
import { connectError } from '../errors.js';
import { runOnHosts } from './run-on-hosts.js';

test("a host's error goes to the log, which may be JSON", async () => {
  const [logError, write] = [jest.fn(), jest.fn()];
  const context = { signal: new AbortController().signal, logError, write } as unknown as CommandContext;
  const login = { sshConfig: 'none', password: { content: 'sesame' }, identity: [], agent: false };
  const { error } = await runOnHosts(
    { hosts: [{ target: 'me@127.0.0.1', login }], many: true, parallel: 1 },
    context,
    () => Promise.reject(connectError('CONNECTION_REFUSED', 'Nothing listens.')),
  );
  expect(error?.code).toBe('HOSTS_FAILED');
  expect(logError.mock.calls).toMatchObject([[{ code: 'CONNECTION_REFUSED', host: 'me@127.0.0.1' }]]);
  expect(write).not.toHaveBeenCalledWith('stderr', expect.anything());
});
