import { inventoryError } from '../inventory-terms.js';
import { Groups } from './groups.js';

const sectionShape = /^\[([^:\]\s]+)(?::(children|vars|hosts))?\]\s*(?:#.*)?$/;

/** As a POSIX shell splits them, up to a comment. */
export function shellWords(line: string, where: string): string[] {
  const piece = /\s+|#.*|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\#]+)|(.)/gs;
  const words: (string | undefined)[] = [undefined];
  for (const [, single, double, escaped, plain, stray] of line.matchAll(piece)) {
    if (stray) throw inventoryError(where, 'has a quote that is not closed, or ends in a backslash');
    const text = single ?? double?.replace(/\\(["\\])/g, '$1') ?? escaped ?? plain;
    words.push(text === undefined ? undefined : (words.pop() ?? '') + text);
  }
  return words.filter((word) => word !== undefined);
}

/** Ansible reads a value as a Python literal where it is one. Only text, whole numbers and None matter here. */
function assignment(text: string, where: string): [string, unknown] {
  const [name = '', value] = text.split(/=(.*)/s).map((part) => part.trim());
  if (value === undefined) throw inventoryError(where, 'has something other than NAME=VALUE');
  const [, quote, quoted = '', whole, none] =
    /^(?:(['"])((?:(?!\1)[^\\]|\\.)*)\1|([1-9]\d{0,14})|(None))\s*(?:#.*)?$/.exec(value) ?? [];
  if (quote) return [name, quoted.replace(/\\(['"\\])/g, '$1')];
  return [name, whole ? Number(whole) : none ? null : value];
}

export function parseIni(text: string, label: string): Groups {
  const groups = new Groups(label);
  const declared = new Set(['all', 'ungrouped']);
  const mentioned = new Map<string, string>();
  let [group, kind] = ['ungrouped', 'hosts'];
  for (const [index, line] of text
    .split('\n')
    .map((each) => each.trim())
    .entries()) {
    const where = `${label}, line ${index + 1},`;
    if (/^(?:[#;]|$)/.test(line)) continue;
    const section = sectionShape.exec(line);
    if (section) {
      [, group = '', kind = 'hosts'] = section;
      if (kind === 'vars') mentioned.set(group, where);
      else declared.add(group);
    } else if (/^\[[^\]]*\]?$/.test(line)) {
      throw inventoryError(where, 'is not a section such as [NAME], [NAME:vars] or [NAME:children]');
    } else if (kind === 'vars') {
      groups.addGroup(group, { variables: Object.fromEntries([assignment(line, where)]) });
    } else if (kind === 'children') {
      const child = line.replace(/\s*#.*/, '');
      mentioned.set(child, where);
      groups.addGroup(child, { parent: group });
    } else {
      const [pattern = '', ...words] = shellWords(line, where);
      groups.addHosts(
        pattern,
        group,
        Object.fromEntries(words.map((word) => assignment(word, where))),
        where,
      );
    }
  }
  for (const [name, where] of mentioned)
    if (!declared.has(name)) throw inventoryError(where, `names a group, but there is no section [${name}]`);
  return groups;
}
