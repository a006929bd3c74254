import { coreError, holdsUrlPassword, normalizeWindowsPath, type ServiceDefinition } from '@winnode/core';
import { serviceCommandLine } from './command-line.js';

const limits = {
  services: 100,
  // Windows reads back at most 8 KB of a service's settings, at two bytes a character.
  commandLine: 3500,
  description: 2000,
  environment: 30_000,
  listItems: 200,
  delays: 16,
  delayMs: 86_400_000,
} as const;

// Narrower than Windows allows, so that a name is safe in a WMI query and is never a wildcard.
const namePattern = /^[\p{L}\p{N}_](?:[\p{L}\p{M}\p{N}_.$@#+ -]{0,198}[\p{L}\p{M}\p{N}_$@#+-])?$/u;

export function serviceKey(name: string): string {
  return name.toLowerCase();
}

export function checkServiceName(name: string): void {
  if (namePattern.test(name)) return;
  throw coreError('BAD_INPUT', `${JSON.stringify(name)} cannot be the name of a service.`, {
    hint: 'Use up to 200 letters, digits, inner spaces and . _ - + $ @ #, starting with a letter or digit.',
  });
}

function isStorable(text: string): boolean {
  return !text.includes('\0') && !/\p{Cs}/u.test(text);
}

function findRepeated(names: readonly string[]): string | undefined {
  const seen = new Set<string>();
  return names.find((name) => seen.size === seen.add(serviceKey(name)).size);
}

function commandProblem(definition: ServiceDefinition): string | undefined {
  const { exe, args = [] } = definition;
  if (exe.split('%').length > 2)
    return 'its exe path has two % signs, which Windows would read as a variable. Move the exe';
  const unstorable = args.findIndex((argument) => !isStorable(argument));
  if (unstorable >= 0) return `argument ${unstorable + 1} holds a NUL or is not valid Unicode`;
  const exposed = args.findIndex(holdsUrlPassword);
  if (exposed >= 0)
    return `argument ${exposed + 1} holds a password, which every local user could read. Pass it in the environment`;
  const { length } = serviceCommandLine(definition);
  if (length > limits.commandLine)
    return `its command line has ${length} characters; the limit is ${limits.commandLine}`;
  return undefined;
}

function environmentProblem({ env = {} }: ServiceDefinition): string | undefined {
  const entries = Object.entries(env);
  if (entries.flat().join('=').length > limits.environment)
    return `its environment is longer than the limit of ${limits.environment} characters`;
  const badName = entries.findIndex(([name]) => !/^[^\s="%\p{Cc}\p{Cs}]+$/u.test(name));
  if (badName >= 0)
    return `the name of environment variable ${badName + 1} is empty, or holds a space, =, " or %`;
  const badValue = entries.find(([, value]) => !isStorable(value));
  if (badValue) return `the value of ${badValue[0]} holds a NUL or is not valid Unicode`;
  const repeated = findRepeated(Object.keys(env));
  return repeated && `the variable ${repeated} is given twice; Windows ignores the case of names`;
}

function settingsProblem(definition: ServiceDefinition): string | undefined {
  const {
    description = '',
    start = 'auto',
    allowPorts = [],
    restartAfterMs = [],
    reads = [],
    dependsOn = [],
  } = definition;
  if (!['auto', 'demand'].includes(start)) return 'its start type must be auto or demand';
  if (!isStorable(description)) return 'its description holds a NUL or is not valid Unicode';
  if (description.length > limits.description)
    return `its description is longer than the limit of ${limits.description} characters`;
  if ([allowPorts, reads, dependsOn].some(({ length }) => length > limits.listItems))
    return `it has more than the limit of ${limits.listItems} ports, files or dependencies`;
  const port = allowPorts.find((number) => !Number.isInteger(number) || number < 1 || number > 65_535);
  if (port !== undefined) return `${port} is not a port from 1 to 65535`;
  if (restartAfterMs.length > limits.delays)
    return `it has more than the limit of ${limits.delays} restart delays`;
  const delay = restartAfterMs.find((ms) => !Number.isInteger(ms) || ms < 1000 || ms > limits.delayMs);
  return delay === undefined
    ? undefined
    : `a restart delay of ${delay} ms is not between one second and one day`;
}

function startUpProblem({ startUpLog, logFile }: ServiceDefinition): string | undefined {
  if (!startUpLog) return undefined;
  if (logFile === undefined) return 'startUpLog needs a logFile';
  const usable = [startUpLog.begins, startUpLog.ends].every((text) => text && isStorable(text));
  return usable ? undefined : 'a text of startUpLog is empty, holds a NUL or is not valid Unicode';
}

function checkDefinition(definition: ServiceDefinition): void {
  const { name, exe, logFile, reads = [], dependsOn = [] } = definition;
  [name, ...dependsOn].forEach(checkServiceName);
  normalizeWindowsPath(exe, `Service ${name}: the exe`);
  if (logFile !== undefined) normalizeWindowsPath(logFile, `Service ${name}: the log file`);
  for (const path of reads) normalizeWindowsPath(path, `Service ${name}: the file`);
  const problem =
    settingsProblem(definition) ??
    commandProblem(definition) ??
    environmentProblem(definition) ??
    startUpProblem(definition);
  if (problem) throw coreError('BAD_INPUT', `Service ${name}: ${problem}.`);
}

/** Each service after those that it depends on, and otherwise as given. */
export function inDependencyOrder(definitions: readonly ServiceDefinition[]): ServiceDefinition[] {
  const byName = new Map(definitions.map((definition) => [serviceKey(definition.name), definition]));
  const ordered = new Set<ServiceDefinition>();
  const visit = (definition: ServiceDefinition | undefined, path: readonly ServiceDefinition[]): void => {
    if (!definition || ordered.has(definition)) return;
    if (path.includes(definition)) {
      const circle = [...path.slice(path.indexOf(definition)), definition].map(({ name }) => name);
      throw coreError('BAD_INPUT', `Services depend on each other in a circle: ${circle.join(' -> ')}.`, {
        hint: 'Remove one of these dependencies.',
      });
    }
    for (const name of definition.dependsOn ?? []) visit(byName.get(serviceKey(name)), [...path, definition]);
    ordered.add(definition);
  };
  for (const definition of definitions) visit(definition, []);
  return [...ordered];
}

/** Refuses what no host could take, without asking one. */
export function checkServiceDefinitions(definitions: readonly ServiceDefinition[]): void {
  if (definitions.length > limits.services) {
    throw coreError(
      'INPUT_TOO_LARGE',
      `There are ${definitions.length} services; the limit is ${limits.services}.`,
    );
  }
  definitions.forEach(checkDefinition);
  const repeated = findRepeated(definitions.map(({ name }) => name));
  if (repeated)
    throw coreError(
      'BAD_INPUT',
      `The service ${repeated} is defined twice; Windows ignores the case of names.`,
    );
  inDependencyOrder(definitions);
}
