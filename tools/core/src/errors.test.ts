import { expect, test } from '@jest/globals';
import { coreError, toWinnodeError } from './error-catalog.js';
import { errorFactory } from './errors.js';
import { explainFailure, ProxyRefusal } from './http/failures.js';

test('an error is retryable if its catalog says so, and otherwise not', () => {
  const ownError = errorFactory({ SILENT: { exitCode: 1, cause: 'A cause.', fix: 'A fix.' } });
  expect(coreError('HOST_BUSY', 'Busy.').retryable).toBe(true);
  expect(ownError('SILENT', 'Failed.').retryable).toBe(false);
  expect(toWinnodeError(new TypeError('A bug.')).retryable).toBe(false);
});

test.each([
  ['HOST_BUSY', false],
  ['BAD_INPUT', true],
] as const)('one %s error can say %s, also in JSON and under another hint', (code, retryable) => {
  const error = coreError(code, 'Failed.', { retryable }).withHint('Wait.');
  expect(JSON.parse(JSON.stringify(error))).toEqual({ code, message: 'Failed.', hint: 'Wait.', retryable });
});

test.each([
  ['PROXY_REFUSED', true, new ProxyRefusal(503)],
  ['PROXY_REFUSED', false, new ProxyRefusal(407)],
  ['HTTP_DNS_FAILED', true, { code: 'EAI_AGAIN' }],
  ['HTTP_DNS_FAILED', false, { code: 'ENOTFOUND' }],
  ['HTTP_REFUSED', true, { code: 'ECONNREFUSED' }],
])("a request's %s has retryable: %s after %p", (code, retryable, failure) => {
  const route = { url: new URL('https://127.0.0.1/'), proxy: undefined };
  expect(explainFailure(failure, route)).toMatchObject({ code, retryable });
});
