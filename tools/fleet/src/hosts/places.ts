import { raceAbort } from '@winnode/core';
import pLimit, { type LimitFunction } from 'p-limit';

/** A fixed number of places, handed out in order. Unlike a limited function, a holder can leave early. */
export class Places {
  private readonly limit: LimitFunction;

  constructor(size: number) {
    this.limit = pLimit(size);
  }

  /** Resolves with the function that frees the place. */
  async take(signal: AbortSignal | undefined): Promise<() => void> {
    let free = (): void => undefined;
    const freed = new Promise<void>((resolve) => (free = resolve));
    const turn = new Promise<void>((start) => {
      void this.limit(() => {
        start();
        return freed;
      });
    });
    try {
      await raceAbort(turn, signal);
      return free;
    } catch (error) {
      free();
      throw error;
    }
  }
}
