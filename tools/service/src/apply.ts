import {
  converge,
  joinArguments,
  resumeAfterDrop,
  runStep,
  type ChangeOptions,
  type Host,
  type ServiceDefinition,
} from '@winnode/core';
import { callChange, servicesStep, waitsOf, type WaitOptions } from './change-call.js';
import { checkServiceDefinitions } from './check.js';
import { inspectServices, type ServiceInspection } from './inspect.js';
import {
  describeServicePlan,
  planEachService,
  planServices,
  servicePlanHasWork,
  type PlannedService,
  type PlanOptions,
  type ServicePlan,
} from './plan.js';
import type { WantedService } from './wanted.js';

export type ApplyServiceOptions = PlanOptions & WaitOptions;

/** By verb. To sc.exe, `start=` and its value are two arguments. */
function scArguments(wanted: WantedService): Record<string, string> {
  const { name, commandLine, start, dependsOn, description, recovery } = wanted;
  const settings = ['binPath=', commandLine, 'start=', start];
  const dependencies = dependsOn.length > 0 ? ['depend=', dependsOn.join('/')] : undefined;
  const actions = recovery.actions.map(({ delayMs }) => `restart/${delayMs}`).join('/');
  const byVerb = {
    create: [...settings, ...(dependencies ?? [])],
    config: [...settings, ...(dependencies ?? ['depend=', '/'])],
    description: [description],
    failure: ['reset=', String(recovery.resetSeconds), 'actions=', actions],
    failureflag: [actions ? '1' : '0'],
  };
  return Object.fromEntries(
    Object.entries(byVerb).map(([verb, rest]) => [verb, joinArguments([verb, name, ...rest])]),
  );
}

function stepFor({ wanted, fingerprint, change, keepsRunning }: PlannedService): object {
  const { name, commandLine, entries, secret, files, logFile, startUpLog, ports, description } = wanted;
  return {
    name,
    commandLine,
    environment: entries,
    secret,
    files,
    logFile,
    startUpLog,
    ports,
    fingerprint,
    keepsRunning,
    described: description !== '',
    differs: change.differences.map(({ field }) => field),
    watch: change.action !== 'none' && change.action !== 'update',
    sc: scArguments(wanted),
  };
}

async function applyPlanned(
  host: Host,
  planned: PlannedService[],
  options: ApplyServiceOptions,
): Promise<void> {
  const message = describeServicePlan({ services: planned.map(({ change }) => change) }).join('; ');
  options.onProgress?.({ type: 'detail', host: host.name, step: servicesStep, message });
  const call = {
    function: 'Set-ServiceSet',
    args: { Steps: planned.map(stepFor), ConfigureOnly: options.configureOnly ?? false, ...waitsOf(options) },
    serviceCount: planned.length,
    // Not every secret looks like one.
    secret: planned.some(({ wanted }) => wanted.entries.length > 0),
  };
  await resumeAfterDrop(host, options, () => callChange(host, call, options));
}

/** Carries out what planServices gives for the same arguments, in one exec. The caller holds the host's lease. */
export async function applyServices(
  host: Host,
  definitions: readonly ServiceDefinition[],
  inspection: ServiceInspection,
  options: ApplyServiceOptions = {},
): Promise<ServicePlan> {
  checkServiceDefinitions(definitions);
  const planned = planEachService(definitions, inspection, options);
  const plan = { services: planned.map(({ change }) => change) };
  if (servicePlanHasWork(plan))
    await runStep(host.name, servicesStep, options, () => applyPlanned(host, planned, options));
  return plan;
}

/** Creates or updates services, restarts only those that need it, and waits until they run and stay running. */
export async function ensureServices(
  host: Host,
  definitions: readonly ServiceDefinition[],
  options: ApplyServiceOptions & ChangeOptions = {},
): Promise<{ changed: boolean; plan: ServicePlan }> {
  checkServiceDefinitions(definitions);
  const { plan: inspection, changed } = await runStep(host.name, servicesStep, options, () =>
    converge(host, options, {
      plan: () => inspectServices(host, definitions, options),
      hasWork: (found) => servicePlanHasWork(planServices(definitions, found, options)),
      apply: (found) => applyPlanned(host, planEachService(definitions, found, options), options),
    }),
  );
  return { changed, plan: planServices(definitions, inspection, options) };
}
