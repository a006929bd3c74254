// The Containers feature and the host's name, with one reboot for both.
import {
  applyFeatures,
  describeFeaturePlan,
  ensureFeatures,
  planFeatures,
  type FeaturePlan,
} from '@winnode/feature';
import type { Step, StepChange } from '../engine/step.js';
import type { WantedNode } from '../survey/want.js';

const planOf = ({ entry, features }: WantedNode): FeaturePlan =>
  planFeatures({ hostName: entry.hostname }, features);

export const features: Step = {
  id: 'features',
  optional: true,

  plan(want) {
    const plan = planOf(want);
    const nothing = { ...plan, enableSshd: false, install: [], rename: undefined, reboot: false };
    const change = (action: string, subject: string, part: Partial<FeaturePlan>): StepChange[] =>
      describeFeaturePlan({ ...nothing, ...part }).map((text) => ({ action, subject, text }));
    const reason = `still to do: reboot (${plan.rebootReasons.join(' and ')})`;
    return [
      ...change('enable', 'sshd', { enableSshd: plan.enableSshd }),
      ...plan.install.flatMap((name) => change('install', name, { install: [name] })),
      ...change('rename', plan.rename?.to ?? '', { rename: plan.rename }),
      ...change('reboot', want.nodeName, { reboot: plan.reboot }).map((each) => ({
        ...each,
        reason,
        disrupts: true,
      })),
    ];
  },

  report: (want) => ({ features: planOf(want) }),

  /** The inner steps run while the feature installs, and the reboot waits for them. */
  async apply({ host, session, options }, { want }, inner) {
    const beside = inner();
    const installing = applyFeatures(host, { hostName: want.entry.hostname }, want.features, {
      ...options,
      rebootTimeoutMs: session.options.rebootTimeoutMs,
      beforeReboot: () => beside,
    });
    // Both must have ended before the host is let go, even when one has failed.
    for (const result of await Promise.allSettled([beside, installing])) {
      if (result.status === 'rejected') throw result.reason;
    }
  },

  async undo({ host, session, options }, { want, changes }) {
    if (!changes.some(({ action }) => action === 'rename')) return;
    const { rebootTimeoutMs } = session.options;
    await ensureFeatures(host, { hostName: want.features.hostName }, { ...options, rebootTimeoutMs });
  },

  commands: (_, shell) => ({ first: [shell.onHost('feature')] }),
};
