import type { NodeSpec } from '@winnode/render';
import { join } from '../lists.js';
import type { Shell } from './shell.js';
import { flatten } from './step.js';

/** The commands of the single tools that do to a fresh host what `bootstrap` does. */
export function joinCommands(spec: NodeSpec, shell: Shell): string[] {
  const all = flatten(join).map((step) => step.commands?.(spec, shell));
  return (['first', 'now', 'last'] as const).flatMap((when) => all.flatMap((each) => each?.[when] ?? []));
}
