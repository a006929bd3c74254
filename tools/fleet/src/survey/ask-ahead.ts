import type { Host, HostCall } from '@winnode/core';
import type { Io } from '../session/io.js';

function withCall(io: Io, call: (call: HostCall) => Promise<unknown>): Io {
  const host = new Proxy(io.host, {
    get(target, key: keyof Host): unknown {
      const member: unknown = key === 'call' ? call : Reflect.get(target, key);
      return typeof member === 'function' ? member.bind(target) : member;
    },
  });
  return { ...io, host };
}

const questionOf = ({ function: name, args }: HostCall): string => JSON.stringify([name, args]);

/**
 * Sends the calls with which `rehearse` begins, in the exec that is being gathered. `rehearse` gets no answer, so
 * nothing comes of a guess that it rests on. The answers go to the Io that is returned, for the very same calls,
 * and any other call goes to the host. So that Io must serve one look only.
 */
export function askAhead(io: Io, rehearse: (io: Io) => Promise<unknown> | undefined): Io {
  const answers = new Map<string, Promise<unknown>>();
  const ask = (call: HostCall): Promise<never> => {
    const answer = io.host.call(call);
    answers.set(questionOf(call), answer);
    // It may never be asked for.
    answer.catch(() => undefined);
    return new Promise(() => undefined);
  };
  rehearse(withCall(io, ask))?.catch(() => undefined);
  return withCall(io, (call) => answers.get(questionOf(call)) ?? io.host.call(call));
}
