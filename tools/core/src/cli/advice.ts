// Hints are written for the whole of winnode. Here they are fitted to what this process was installed with.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { topicsOf, type Program } from './program.js';

/** A tool cannot ask the packages that are not installed, so it has this list of each one's commands. */
export const commandsByPackage: Readonly<Record<string, readonly string[]>> = {
  bootstrap: ['bootstrap', 'gather', 'init', 'maintain', 'preflight', 'reset', 'status', 'upgrade'],
  connect: ['connect', 'exec', 'userdata'],
  feature: ['feature', 'reboot'],
  ignition: ['ignition'],
  kubeconfig: ['kubeconfig'],
  network: ['network'],
  node: ['node'],
  operator: ['operator'],
  payload: ['payload'],
  render: ['render'],
  service: ['service', 'logs'],
  transfer: ['transfer'],
};

// A page is always named in a sentence of this form, which can be left out, and which no path of the user's is in.
const pagePointer = / ?\bSee ((?:docs|examples)\/[\w/-]+\.\w+)( [^.\n]*)?\./g;
const commandMention = /(?<![\w/@.-])winnode ([a-z]+)(?![\w-])/g;

let installed: Program | undefined;

/** Until a bin has called this, advice stays as it was written. */
export function setInstallation(program: Program | undefined): void {
  installed = program;
}

function fitPages(text: string, { manualFolder }: Program): string {
  return text.replace(pagePointer, (pointer, page: string) => {
    const path = manualFolder && join(manualFolder, page);
    return path && existsSync(path) ? pointer.replace(page, () => path) : '';
  });
}

function fitCommands(text: string, program: Program): string {
  const own = topicsOf(program).subtopics;
  const notes = new Set<string>();
  const fitted = text.replace(commandMention, (mention, word: string) => {
    if (own.has(word)) return `winnode-${word}`;
    const owner = Object.keys(commandsByPackage).find((name) => commandsByPackage[name]?.includes(word));
    if (!owner) return mention;
    notes.add(`To get winnode-${word}, install @winnode/${owner}.`);
    return `winnode-${word}`;
  });
  return [fitted, ...notes].join(text.includes('\n') ? '\n' : ' ');
}

export function fitAdvice(text: string): string {
  if (!installed) return text;
  return fitPages(installed.standalone ? fitCommands(text, installed) : text, installed);
}

/** A replacer for JSON.stringify. */
export function fitAdviceInJson(key: string, value: unknown): unknown {
  if (key === 'warnings' && Array.isArray(value)) return value.map((each) => fitAdviceInJson('hint', each));
  return (key === 'hint' || key === 'fix') && typeof value === 'string' ? fitAdvice(value) : value;
}
