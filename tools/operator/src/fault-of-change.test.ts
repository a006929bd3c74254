import { expect, test } from '@jest/globals';
import { errorFactory } from '@winnode/core';
import { errorCatalog } from '@winnode/fleet';
import { isFaultOfChange } from './holds.js';

test.each([
  ['NODE_WAIT_TIMEOUT', false, true],
  ['CONNECTION_LOST', true, false],
  ['API_FORBIDDEN', false, false],
])('a rollback after %s with retryable: %s holds the change: %s', (cause, retryable, isHeld) => {
  const error = errorFactory(errorCatalog)('UPGRADE_ROLLED_BACK', 'Failed.', {
    retryable,
    details: { cause },
  });
  expect(isFaultOfChange(error)).toBe(isHeld);
});
