// The node's Windows services, in the phases in which they can start.
import type { HostRecord, NodeService, Phase } from '@winnode/render';
import {
  applyServices,
  describeCommandLineChange,
  describeServicePlan,
  ensureServices,
  inspectServices,
  planServices,
  removeServices,
  type PlanOptions,
  type ServiceChange,
  type ServiceInspection,
  type ServicePlan,
} from '@winnode/service';
import type { Leaving } from '../engine/removal.js';
import { has, type Step, type StepChange, type Work } from '../engine/step.js';
import type { Change } from '../results.js';
import type { Io } from '../session/io.js';
import type { WantedNode } from '../survey/want.js';
import { dueOn } from './certificates.js';
import { getsCredentials } from './credentials.js';
import { runsWithEarlierFilesOnly } from './earlier-release.js';
import { registerLogTaskEarly } from './log-rotation.js';
import { startNewKubelet, swapsOnlyKubelet } from './new-kubelet.js';
import { readersOf, writtenPaths } from './readers.js';
import { hashesButKubeletConfig, runsWithOtherLabelsOnly } from './registration.js';
import { discardSecrets, saveSecrets, withSavedSecrets } from './service-secrets.js';
import { lastReport } from './waiting.js';

type State = ServiceInspection | undefined;

// Pods live through a restart of any other service.
const servicesUnderPods = ['containerd', 'hybrid-overlay-node'];
// These differ because a service is stopped or owed a restart, not because somebody altered it.
const runningStateFields = ['state', 'startRecord', 'forced', 'restartOwed'];

/**
 * A kubelet reads bootstrap credentials, asks for a certificate, and registers a deleted Node only as it starts.
 * After an interrupted change, only a start makes it send a report that is known to be new.
 */
function kubeletRestart(want: WantedNode, earlier: readonly Change[]): string[] {
  const mustAsk = dueOn(want).length > 0 && !has(earlier, 'approval', 'approve');
  const mustReport = earlier.some(({ action, interrupts }) => action === 'finish' && interrupts);
  return !want.node || mustAsk || mustReport || getsCredentials(earlier) ? ['kubelet'] : [];
}

function restartsOwed(want: WantedNode, earlier: readonly Change[]): string[] {
  return [...readersOf(want, writtenPaths(earlier)), ...kubeletRestart(want, earlier)];
}

function keepRunning({ want, state, earlier }: Pick<Work<State>, 'want' | 'state' | 'earlier'>): string[] {
  if (!state) return [];
  const hasKubelet = state.services.some(({ name }) => name === 'kubelet');
  return [
    ...(hasKubelet && runsWithOtherLabelsOnly(want, state) ? ['kubelet'] : []),
    ...(runsWithEarlierFilesOnly(want, state) ? ['containerd'] : []),
  ].filter((name) => !restartsOwed(want, earlier).includes(name));
}

function reasonFor({ name, action, differences }: ServiceChange, isOwed: boolean): string | undefined {
  const altered = differences
    .map(({ field }) => field)
    .filter((field) => !runningStateFields.includes(field));
  if (action === 'create') return `service ${name} is missing`;
  if (altered.length > 0) return `service ${name} is altered: ${altered.join(', ')}`;
  return action === 'restart' && !isOwed ? `service ${name} needs a restart` : undefined;
}

function changesOf(service: ServiceChange, owed: readonly string[]): StepChange[] {
  const { name, action, alsoRestarts } = service;
  const restarts = action === 'restart';
  const details = describeCommandLineChange(service);
  return describeServicePlan({ services: [service] }).map((text) => ({
    action,
    subject: name,
    text,
    ...(details.length > 0 && { details }),
    reason: reasonFor(service, owed.includes(name)),
    ...((action === 'create' || action === 'start') && { fault: true }),
    ...(restarts && { interrupts: true }),
    ...(restarts &&
      [name, ...alsoRestarts].some((each) => servicesUnderPods.includes(each)) && { disrupts: true }),
  }));
}

/** The host is read again, as earlier steps may have stopped some. */
async function start(
  io: Io,
  work: Work<State>,
  definitions: HostRecord['services'],
  given: PlanOptions,
): Promise<void> {
  if (definitions.length === 0) return;
  const before = definitions.some(({ name }) => name === 'kubelet') ? await lastReport(io, work) : undefined;
  const { plan } = await ensureServices(io.host, definitions, {
    ...io.options,
    ...given,
    keepRunning: keepRunning(work),
  });
  const startsKubelet = plan.services.some(
    ({ name, action, alsoRestarts }) =>
      action !== 'none' && action !== 'update' && [name, ...alsoRestarts].includes('kubelet'),
  );
  if (startsKubelet) work.course.reportBefore = before;
}

/** The first look still holds, as no step can have stopped a service that was absent, and all hashes are known. */
function isFirstStart({ want, state }: Work<State>, definitions: HostRecord['services']): boolean {
  const files = definitions.flatMap(({ exe, reads = [] }) => [exe, ...reads]);
  const areAbsent = state?.services.every(({ exists }) => !exists) ?? false;
  // An earlier run that placed credentials may have left a command behind that is creating the services.
  const isUntouched = !want.node && !want.state.hasBootstrapKubeconfig;
  return isUntouched && areAbsent && files.every((path) => path in want.fileHashes);
}

export function services(phase: Phase): Step<State> {
  const ofPhase = (all: readonly HostRecord['services'][number][]): HostRecord['services'] =>
    all.filter((service) => ((service as Partial<NodeService>).phase ?? 'join') === phase);
  const planOf = (want: WantedNode, state: State, earlier: readonly Change[]): ServicePlan =>
    state
      ? planServices(ofPhase(want.spec.services), state, {
          fileHashes: want.fileHashes,
          restart: restartsOwed(want, earlier),
          keepRunning: keepRunning({ want, state, earlier }),
        })
      : { services: [] };

  return {
    id: `services-${phase}`,

    async inspect({ host, options }, want) {
      const definitions = ofPhase(want.spec.services);
      return definitions.length > 0
        ? inspectServices(host, definitions, { ...options, fileHashes: hashesButKubeletConfig(want) })
        : undefined;
    },

    plan: (want, state, earlier) =>
      planOf(want, state, earlier).services.flatMap((service) =>
        changesOf(service, restartsOwed(want, earlier)),
      ),

    report: (want, state, earlier) => ({ services: planOf(want, state, earlier) }),

    ...(phase === 'join' && { stage: saveSecrets, finish: discardSecrets }),

    async apply(io, work) {
      const { want, state, earlier, all } = work;
      if (!all.some(({ step, action }) => step.startsWith('services-') || action === 'reboot')) return;
      const definitions = ofPhase(want.spec.services);
      const given = { fileHashes: want.fileHashes, restart: kubeletRestart(want, earlier) };
      if (state && swapsOnlyKubelet(work, planServices(definitions, state, given)))
        return startNewKubelet(io, work, definitions, state);
      if (!state || !isFirstStart(work, definitions)) return start(io, work, definitions, given);
      await Promise.all([
        registerLogTaskEarly(io, work),
        applyServices(io.host, definitions, state, { ...io.options, ...given }),
      ]);
    },

    /** The record names the previous services. Without one, the same definitions run the previous files. */
    async undo(io, work) {
      const { spec, state, services: installed } = work.want;
      const isIn = (list: readonly { name: string }[]) => (service: { name: string }) =>
        list.some(({ name }) => name === service.name);
      const previous =
        (state.previousRecord ?? state.record)?.services ?? spec.services.filter(isIn(installed));
      const added = ofPhase(spec.services).filter((service) => !isIn(previous)(service));
      if (added.length > 0)
        await removeServices(
          io.host,
          added.map(({ name }) => name),
          io.options,
        );
      // An older record does not say how to tell that containerd answers.
      const complete = ofPhase(previous).map((service) => ({
        startUpLog: spec.services.find(({ name }) => name === service.name)?.startUpLog,
        ...service,
      }));
      await start(io, work, await withSavedSecrets(io, work.want, complete), {});
    },

    commands: (spec, shell) => ({
      now: ofPhase(spec.services).length > 0 ? [shell.onHost('service apply', shell.serviceFile(phase))] : [],
    }),
  };
}

export const removeAllServices: Step<unknown, Leaving> = {
  id: 'services',

  plan: ({ services }) =>
    services
      .filter(({ managed }) => managed)
      .map(({ name }) => ({
        action: 'remove',
        subject: name,
        text: `remove service ${name}`,
        disrupts: true,
      })),

  async apply({ host, options }, { changes }) {
    if (changes.length > 0)
      await removeServices(
        host,
        changes.map(({ subject }) => subject),
        options,
      );
  },
};
