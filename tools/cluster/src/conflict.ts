import { retry } from '@winnode/core';

/** For a read followed by a write that names the version read. */
export function retryOnConflict<Result>(work: () => Promise<Result>): Promise<Result> {
  return retry(() => work(), {
    retries: 7,
    minTimeout: 0,
    shouldRetry: ({ code }) => code === 'API_CONFLICT',
  });
}
