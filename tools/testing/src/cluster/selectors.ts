import type { RequestOptions } from '@winnode/cluster';
import type { Stored } from './objects.js';

type Test = (valueOf: (key: string) => string | undefined) => boolean;

function parse(selector: string | undefined, unsupported: (what: string) => never): Test[] {
  return (selector ? selector.split(',') : []).map((term) => {
    const [, not, key = '', operator, value] =
      /^(!?)([\w./-]+)(?:(!=|==?)([^\s()]*))?$/.exec(term.trim()) ?? unsupported(`the selector ${selector}`);
    if (!operator) return (valueOf) => (valueOf(key) === undefined) === (not === '!');
    return (valueOf) => (valueOf(key) === value) === (operator !== '!=');
  });
}

function fieldOf(item: Stored, field: string): string {
  const value = field
    .split('.')
    .reduce<unknown>((part, key) => (part as Record<string, unknown>)?.[key], item);
  return `${(value as string | boolean | undefined) ?? ''}`;
}

/** For selectors of equality and existence. */
export function selecting(
  { fieldSelector, labelSelector }: RequestOptions['query'] = {},
  unsupported: (what: string) => never,
): (item: Stored) => boolean {
  const [fields, labels] = [parse(fieldSelector, unsupported), parse(labelSelector, unsupported)];
  return (item) =>
    fields.every((test) => test((field) => fieldOf(item, field))) &&
    labels.every((test) => test((label) => item.metadata.labels?.[label]));
}
