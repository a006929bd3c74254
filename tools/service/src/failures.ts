import {
  coreError,
  formatDuration,
  isWinnodeError,
  printable,
  redact,
  secretsOfVariable,
  type WinnodeError,
} from '@winnode/core';
import { errorCatalog, serviceError, type ServiceErrorCode } from './errors.js';

const logLinesShown = 12;
const longestLogLine = 400;
const shutdownInProgress = 1115;

const meanings: Readonly<Record<number, string>> = {
  2: 'its exe does not exist',
  3: 'the folder of its exe does not exist',
  5: 'access is denied',
  87: 'a setting is not valid',
  193: 'its exe is not a Windows program',
  216: 'its exe is for another kind of processor',
  225: 'antivirus blocked its exe',
  1051: 'running services depend on it',
  1052: 'it does not accept that request',
  1053: 'the program did not answer the service manager; it may have refused its arguments, or lack a flag such as --windows-service',
  1055: 'the service database stayed locked',
  1057: 'its account is not valid',
  1058: 'it is disabled',
  1059: 'its dependencies form a circle',
  1060: 'it does not exist',
  1061: 'it cannot take requests now',
  1064: 'it failed while handling the request',
  1066: 'it ended with an error of its own',
  1067: 'its process ended unexpectedly',
  1068: 'a service that it depends on did not start',
  1069: 'its account could not log on',
  1072: 'it is marked for deletion',
  1073: 'it exists already',
  1075: 'a service that it depends on does not exist',
  1078: 'another service has that name as its display name',
  1260: 'a policy blocks its exe',
  1639: 'sc.exe did not accept the command line',
};

/** As New-ServiceFailure reports it. */
export interface FailureFacts {
  service: string;
  stage: string;
  code: number;
  processId?: number;
  ownCode?: number;
  stoppedDependencies?: string[];
  logFile?: string;
  log?: string | null;
  environment?: string[];
}

export function explainCode(code: number): string {
  const meaning = meanings[code];
  return meaning ? `${meaning} (Windows error ${code})` : `Windows error ${code}`;
}

function reasonFor({ code, ownCode, stoppedDependencies = [] }: FailureFacts): string {
  if (code === 0) return 'it ended without an error code';
  if (code === 1066) return `${explainCode(code)}, code ${ownCode}`;
  const blamesDependency = (code === 1068 || code === 1075) && stoppedDependencies.length > 0;
  return blamesDependency ? `${explainCode(code)}: ${stoppedDependencies.join(', ')}` : explainCode(code);
}

function sentenceFor(facts: FailureFacts, waitMs: number): string {
  const { service, stage, processId } = facts;
  const limit = formatDuration(waitMs);
  const byStage: Readonly<Record<string, string>> = {
    start: `The service ${service} did not start: ${reasonFor(facts)}.`,
    starting: `The service ${service} was still starting after ${limit}.`,
    staying: `The service ${service} started, but did not stay running: ${reasonFor(facts)}.`,
    stop: `The service ${service} did not stop: ${reasonFor(facts)}.`,
    stopping: `The service ${service} (process ${processId}) had not stopped after ${limit}.`,
    exiting: `The service ${service} stopped, but its process ${processId} had not exited after ${limit}.`,
  };
  return byStage[stage] ?? `sc.exe ${stage} failed for the service ${service}: ${reasonFor(facts)}.`;
}

function logEnding({ logFile, log, environment = [] }: FailureFacts): string {
  if (!logFile) return '';
  const secrets = environment.flatMap((entry) => {
    const [name = '', value = ''] = entry.split(/=(.*)/s);
    return secretsOfVariable(name, value);
  });
  // Masked before it is cut, as half a secret would no longer be recognised.
  const lines = printable(redact(log ?? '', secrets))
    .split('\n')
    .filter((line) => line.trim() !== '')
    .slice(-logLinesShown)
    .map((line) => `\n  ${line.length > longestLogLine ? `${line.slice(0, longestLogLine)}...` : line}`);
  return lines.length > 0
    ? `\nThe end of ${logFile}:${lines.join('')}`
    : `\nIts log ${logFile} is missing or empty.`;
}

export function describeFailure(code: ServiceErrorCode, facts: FailureFacts, waitMs: number): WinnodeError {
  return serviceError(code, sentenceFor(facts, waitMs) + logEnding(facts), {
    details: { service: facts.service, code: facts.code },
  });
}

/** A script's own error holds the raw log and environment, so it is replaced and not kept as a cause. */
export function explainFailure(error: unknown, waitMs: number): unknown {
  const codes = Object.keys(errorCatalog) as ServiceErrorCode[];
  if (!isWinnodeError(error, ...codes)) return error;
  const facts = error.details as unknown as FailureFacts;
  // The work is cut short as by a lost connection, and goes on in the same way after the reboot.
  if (facts.code === shutdownInProgress) return coreError('CONNECTION_LOST', 'Windows is shutting down.');
  return describeFailure(error.code, facts, waitMs);
}
