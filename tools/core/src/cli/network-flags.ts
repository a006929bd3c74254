import type { NetworkOptions } from '../http/types.js';
import type { FlagArguments, Flags } from './command.js';

/** For commands that make HTTP requests. The proxy comes from the usual variables. */
export const networkFlags = {
  extraCa: {
    type: 'list',
    placeholder: 'FILE',
    describe: 'A file of further CAs to trust, such as that of a proxy that inspects TLS',
  },
} as const satisfies Flags;

export function networkOptionsFrom(args: FlagArguments<typeof networkFlags>): NetworkOptions {
  return { extraCas: args.extraCa.map((path) => ({ path })) };
}
