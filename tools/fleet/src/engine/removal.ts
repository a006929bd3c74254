import type { Io } from '../session/io.js';
import type { Found } from '../survey/found.js';
import type { Step, StepChange } from './step.js';

export interface Leaving extends Found {
  /** winnode has put something on the host. */
  setUp: boolean;
}

/**
 * A step of `reset` that can tell what there is to remove only once the services are gone. `remove` obeys
 * `dryRun`, and gives what it removed or would.
 */
export function removal(
  id: string,
  remove: (io: Io, want: Leaving) => Promise<StepChange[]>,
): Step<StepChange[], Leaving> {
  return {
    id,
    inspect: (io, want) => (io.options.dryRun ? remove(io, want) : Promise.resolve([])),
    plan: (_, changes) => changes,
    async apply(io, { want }) {
      io.run.note((await remove(io, want)).map((change) => ({ step: id, ...change })));
    },
  };
}
