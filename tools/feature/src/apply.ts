import { count, hostLogger, runStep, type Host, type WinnodeError } from '@winnode/core';
import { isDeepStrictEqual } from 'node:util';
import { featureError } from './errors.js';
import type { FeatureState } from './inspect.js';
import { install, type Installation } from './install.js';
import { featurePlanHasWork, listReasons, planFeatures, type FeaturePlan } from './plan.js';
import { featureNames, type FeatureSpec } from './spec.js';
import { rebootStep, watchReboot, type RebootOptions } from './watch-reboot.js';

export interface ApplyFeatureOptions extends RebootOptions {
  /** Awaited once, between the install and the first reboot. It is not called if there is no reboot. */
  beforeReboot?: () => Promise<void>;
  /** The default is 3. */
  maxReboots?: number;
  /** How long a feature may stay pending after a reboot before it gets another. The default is 30 seconds. */
  settleMs?: number;
}

export interface FeatureResult {
  changed: boolean;
  /** What the run set out to do. */
  plan: FeaturePlan;
  reboots: number;
  /** A reboot is owed, and `reboot: false` held it back. */
  rebootRequired: boolean;
  /** As last read. */
  state: FeatureState;
}

const installStep = 'install features';

function isServicingPending({ pendingReboot }: FeatureState): boolean {
  return pendingReboot.includes('servicing') || pendingReboot.includes('server-manager');
}

/** A feature that is pending although Windows asks for no reboot is being finished after one. */
function maySettle(before: FeatureState, { state, restartNeeded, failure }: Installation): boolean {
  const rebootedMeanwhile = before.bootId !== null && before.bootId !== state.bootId;
  return (
    !restartNeeded &&
    !failure &&
    state.features.some((feature) => feature.state === 'InstallPending') &&
    (rebootedMeanwhile || !isServicingPending(state))
  );
}

/** The caller holds the host's lease. `inspected` may be old: each step reads the host again. */
export async function applyFeatures(
  host: Host,
  spec: FeatureSpec,
  inspected: FeatureState,
  options: ApplyFeatureOptions = {},
): Promise<FeatureResult> {
  const { maxReboots = 3, settleMs = 30_000 } = options;
  const plan = planFeatures(spec, inspected);
  let state = inspected;
  let reboots = 0;
  const unfinished = (): boolean => featurePlanHasWork(planFeatures(spec, state));
  const watch = (from: string | null): Promise<FeatureState> =>
    watchReboot(host, { from, features: featureNames(spec), settleMs }, options);

  const installAndTellIfRebootIsOwed = async (): Promise<boolean> => {
    const before = state;
    const installation = await install(host, spec, options);
    state = installation.state;
    // An earlier pending reboot can block an install, so that failure earns one.
    if (installation.failure && (reboots > 0 || !isServicingPending(state))) {
      const names = planFeatures(spec, before).install.join(', ');
      throw featureError(
        'FEATURE_INSTALL_FAILED',
        `Windows could not install ${names}: ${installation.failure}`,
      );
    }
    if (installation.failure) {
      hostLogger(options.logger, host.name).warn(
        `The install failed while a reboot is pending: ${installation.failure}`,
      );
    }
    if (reboots === 0 && maySettle(before, installation)) state = await watch(null);
    return unfinished() || (installation.restartNeeded && before.pendingReboot.length === 0);
  };

  while (unfinished()) {
    if (reboots > 0 && reboots >= maxReboots) {
      const waiting = listReasons(planFeatures(spec, state));
      throw featureError(
        'TOO_MANY_REBOOTS',
        `After ${count(reboots, 'reboot')}, ${waiting} did not take effect.`,
        {
          host: host.name,
          step: rebootStep,
        },
      );
    }
    if (!(await runStep(host.name, installStep, options, installAndTellIfRebootIsOwed))) break;
    if (spec.reboot === false) {
      const changed = !isDeepStrictEqual(planFeatures(spec, state), plan);
      return { changed, plan, reboots, rebootRequired: true, state };
    }
    if (reboots === 0) await options.beforeReboot?.();
    state = await runStep(host.name, rebootStep, options, () => watch(state.bootId));
    reboots++;
  }
  return { changed: featurePlanHasWork(plan), plan, reboots, rebootRequired: false, state };
}

/** For a caller that cannot go on while `rebootRequired` is set. */
export function rebootRequiredError({ plan }: Pick<FeatureResult, 'plan'>): WinnodeError {
  return featureError('REBOOT_REQUIRED', `The host needs a reboot for ${listReasons(plan)}.`, {
    step: rebootStep,
  });
}
