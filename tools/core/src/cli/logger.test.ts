import { expect, test } from '@jest/globals';
import { coreError } from '../error-catalog.js';
import { hostLogger } from '../operation.js';
import { createLogger, logError } from './logger.js';

async function linesOf(options) {
  const lines = [];
  const logger = await createLogger({ level: 'info', ...options }, (line) => lines.push(line));
  hostLogger(logger, 'vm').warn('the token abcdef.0123456789abcdef\x1b[2J is old');
  hostLogger(logger, 'vm').debug('hidden');
  logger.info('of no host');
  return { logger, lines };
}

test('text starts with the host, and holds no secret or escape', async () => {
  const { lines } = await linesOf({ json: false });
  expect(lines).toEqual([
    expect.stringMatching(/^warning: vm: the token .*\?\[2J is old\n$/),
    'of no host\n',
  ]);
  expect(lines[0]).not.toContain('0123456789abcdef');
});

test('JSON has the host, and the code and hint of an error, as fields', async () => {
  const { logger, lines } = await linesOf({ json: true });
  logError(logger, coreError('BAD_INPUT', 'Wrong.', { host: 'other', hint: 'Mend it.' }));
  const timestamp = expect.stringMatching(/^\d{4}-.*Z$/);
  expect(lines.map((line) => JSON.parse(line))).toEqual([
    { level: 'warn', host: 'vm', message: expect.not.stringContaining('0123456789abcdef'), timestamp },
    { level: 'info', message: 'of no host', timestamp },
    expect.objectContaining({
      level: 'error',
      host: 'other',
      code: 'BAD_INPUT',
      message: 'Wrong.',
      hint: 'Mend it.',
    }),
  ]);
});

test('a logger without child still learns the host', () => {
  const lines = [];
  hostLogger({ info: (line) => lines.push(line) }, 'vm').info('up');
  expect(lines).toEqual(['vm: up']);
});
