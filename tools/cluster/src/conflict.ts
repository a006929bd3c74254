import { isWinnodeError } from '@winnode/core';

const maxConflicts = 8;

/** For a read followed by a write that names the version read. */
export async function retryOnConflict<Result>(work: () => Promise<Result>): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      if (attempt === maxConflicts || !isWinnodeError(error, 'API_CONFLICT')) throw error;
    }
  }
}
