// The reboot of `maintain`, and the wait for the Node's first report after it.
import { rebootHost } from '@winnode/feature';
import type { Step } from '../engine/step.js';
import type { Found } from '../survey/found.js';
import { lastReport, waitFor } from './waiting.js';

// Windows installs most of a cumulative update while it restarts.
const rebootWithUpdatesMs = 90 * 60_000;

export const reboot: Step<unknown, Found> = {
  id: 'reboot',
  plan: ({ nodeName }) => [{ action: 'reboot', subject: nodeName, text: 'reboot', disrupts: true }],

  async apply(io, work) {
    const last = await lastReport(io, work);
    await rebootHost(io.host, {
      ...io.options,
      rebootTimeoutMs: io.session.options.rebootTimeoutMs ?? rebootWithUpdatesMs,
    });
    await waitFor(io, work, 'wait for Ready', {
      // Some hosts have no boot id to report.
      ...(last?.bootId ? { rebootedSince: last } : { reportedSince: last }),
      networkPluginGraceMs: work.want.node?.lacksOnlyNetworkPlugin ? undefined : Infinity,
    });
  },
};
