// The single tools import @winnode/fleet, which reads winnode.yaml, only once they are given that file.
import { coreError } from '../error-catalog.js';
import { systemCodeOf } from '../errors.js';
import type { Flag } from './command.js';

/** Scripts export WINNODE_CONFIG for bootstrap, which must not send their other commands to another host or cluster. */
export const configFlag = {
  type: 'string',
  alias: 'c',
  placeholder: 'FILE',
  variable: false,
  describe: 'A winnode.yaml to take settings from. Flags beat it',
} as const satisfies Flag;

/** For the `catch` of that import. */
export function explainMissingFleet(cause: unknown): never {
  if (systemCodeOf(cause) !== 'ERR_MODULE_NOT_FOUND') throw cause;
  throw coreError('USAGE', 'Reading a config needs the package @winnode/fleet, which is not installed.', {
    cause,
    hint: 'Install it beside this tool, or give the settings as flags.',
  });
}
