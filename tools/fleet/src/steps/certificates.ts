// The certificates that the kubelet asks for by itself as it starts.
import { resumeAfterDrop, sleep, withDeadline } from '@winnode/core';
import type { Step } from '../engine/step.js';
import type { Io } from '../session/io.js';
import { certificatesDue, type CertificateProblem } from '../survey/certificates.js';
import { inspectNodeState } from '../survey/node-state.js';
import type { WantedNode } from '../survey/want.js';
import { approves } from './approval.js';
import { readyTimeoutOf } from './waiting.js';

export function dueOn(want: WantedNode): CertificateProblem[] {
  return certificatesDue(want.state, { serving: approves(want) }, want.now);
}

function waitForCertificates(io: Io, want: WantedNode): Promise<void> {
  const deadline = {
    timeoutMs: readyTimeoutOf(io),
    what: "The kubelet's certificate request",
    signal: io.options.signal,
  };
  return withDeadline(deadline, async (signal) => {
    for (;;) {
      const state = await resumeAfterDrop(io.host, { signal }, () => inspectNodeState(io.host, { signal }));
      if (dueOn({ ...want, state, now: Date.now() }).length === 0) return;
      await sleep(1000, signal);
    }
  });
}

export const certificates: Step = {
  id: 'certificates',

  // For a new node they are part of joining.
  plan: (want) =>
    (want.node ? dueOn(want) : []).map(({ reason }) => ({
      action: 'renew',
      subject: want.nodeName,
      text: `get a new certificate: ${reason}`,
      reason,
      fault: true,
    })),

  async apply(io, { want }) {
    if (dueOn(want).length > 0) await io.step('certificates', () => waitForCertificates(io, want));
  },
};
