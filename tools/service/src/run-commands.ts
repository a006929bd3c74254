import {
  formatDuration,
  printable,
  resumeAfterDrop,
  runStep,
  type Host,
  type ServiceDefinition,
} from '@winnode/core';
import { formatTable, type CommandContext, type CommandResult } from '@winnode/core/cli';
import { ensureServices, type ApplyServiceOptions } from './apply.js';
import type { WaitOptions } from './change-call.js';
import { removeServices, restartServices, startServices, stopServices } from './control.js';
import { errorCatalog, serviceError } from './errors.js';
import { explainCode } from './failures.js';
import { inspectServices, type ServiceState } from './inspect.js';
import { describeCommandLineChange, describeReasons, type ServiceChange } from './plan.js';

export { checkServiceName } from './check.js';
export { definitionFromFlags } from './definition-flags.js';
export { readServiceFile } from './service-file.js';

const controls = {
  start: startServices,
  stop: stopServices,
  restart: restartServices,
  remove: removeServices,
};
export type ControlVerb = keyof typeof controls;

const pastTense = {
  create: 'Created',
  update: 'Updated',
  start: 'Started',
  stop: 'Stopped',
  restart: 'Restarted',
  remove: 'Removed',
};
const notStartedSinceBoot = 1077;

function verbText(verb: keyof typeof pastTense, dryRun: boolean): string {
  return dryRun ? `Would ${verb}` : pastTense[verb];
}

function changeLines(change: ServiceChange, dryRun: boolean): string[] {
  const { name, action, differences } = change;
  if (action === 'none') return [`No change: ${name} is running as defined.`];
  const values = differences
    .filter(({ from, to }) => dryRun && from !== to)
    .filter(({ field }) => field !== 'commandLine' || action === 'create')
    .map(
      ({ field, from, to }) =>
        `  ${field}: ${action === 'create' ? '' : `${from || '(none)'} -> `}${to || '(none)'}`,
    );
  const ofArguments = dryRun ? describeCommandLineChange(change).map((line) => `  ${line}`) : [];
  return [`${verbText(action, dryRun)} ${name}${describeReasons(change)}.`, ...ofArguments, ...values];
}

export async function runEnsure(
  host: Host,
  definitions: ServiceDefinition[],
  context: CommandContext & ApplyServiceOptions,
): Promise<CommandResult> {
  const { changed, plan } = await ensureServices(host, definitions, context);
  const lines = plan.services.flatMap((change) => changeLines(change, context.dryRun));
  return { changed, data: plan, text: printable(lines.join('\n')) || 'No change: no service is defined.' };
}

export async function runControl(
  host: Host,
  verb: ControlVerb,
  name: string,
  context: CommandContext & WaitOptions,
): Promise<CommandResult> {
  const { changed, ...data } = await controls[verb](host, [name], context);
  const already = { start: 'is running', stop: 'is not running', restart: '', remove: 'does not exist' }[
    verb
  ];
  const lines = changed ? [`${verbText(verb, context.dryRun)} ${name}.`] : [`No change: ${name} ${already}.`];
  if (data.dependents.length > 0) {
    lines.push(
      `${verbText(verb === 'restart' ? verb : 'stop', context.dryRun)} what depends on it: ${data.dependents.join(', ')}.`,
    );
  }
  return { changed, data, text: printable(lines.join('\n')) };
}

function statusRows(service: ServiceState): string[][] {
  const failed =
    service.state === 'Stopped' && service.exitCode !== 0 && service.exitCode !== notStartedSinceBoot;
  const rows = {
    Service: service.name,
    State: service.markedForDeletion ? `${service.state}, marked for deletion` : service.state,
    Process: service.processId ? String(service.processId) : '',
    'Last error': failed ? explainCode(service.exitCode) : '',
    Start: service.start,
    Account: service.account,
    Command: service.commandLine,
    Description: service.description,
    'Depends on': service.dependsOn.join(', '),
    'Needed by': service.runningDependents.join(', '),
    Environment: service.environmentNames.join(', '),
    'Restart after': service.restartAfterMs.map(formatDuration).join(', '),
    'Open ports': service.allowPorts.join(', '),
    Log: service.logFile,
  };
  return Object.entries(rows).filter(([, value]) => value !== '');
}

/** Any state is an answer, `Absent` too, so the exit code is 0 unless `requireRunning` is set. */
export async function runStatus(
  host: Host,
  { name, requireRunning }: { name: string; requireRunning: boolean },
  context: CommandContext,
): Promise<CommandResult> {
  const { services } = await runStep(host.name, 'inspect', context, () =>
    resumeAfterDrop(host, context, () => inspectServices(host, [name], context)),
  );
  const [service] = services;
  const text = service?.exists
    ? formatTable(statusRows(service))
    : `${name} is absent: the host has no such service.`;
  const state = service?.state ?? 'Absent';
  const error =
    requireRunning && state !== 'Running'
      ? serviceError('SERVICE_NOT_RUNNING', `${name} is not running: it is ${state.toLowerCase()}.`, {
          host: host.name,
          hint: service?.exists ? undefined : errorCatalog.SERVICE_NOT_FOUND.fix,
          details: { state },
        })
      : undefined;
  return { changed: false, data: service, text: printable(text), error };
}
