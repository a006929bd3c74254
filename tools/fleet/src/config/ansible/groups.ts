// Ansible's hosts and groups, whichever syntax they were written in.
import { inventoryError } from '../inventory-terms.js';

export type Variables = Readonly<Record<string, unknown>>;

interface Member {
  variables: Variables;
  parents: Set<string>;
}

export interface AnsibleHost {
  name: string;
  /** With those above them, from `all` down, which is the order in which their variables apply. */
  groups: { name: string; depth: number; variables: Variables }[];
  variables: Variables;
}

// Other machines share the file, so this is well above what one run takes.
const maxListed = 50_000;
const maxDepth = 64;
const letters = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';

/** As in vm[01:10], vm[a:f] and vm[0:10:2]. */
function expandRanges(pattern: string, where: string, room = maxListed): string[] {
  const [, head, range, tail = ''] = /^([^[]*)\[([^\]]*)\]?(.*)$/s.exec(pattern) ?? [];
  if (range === undefined) return [pattern];
  const [, first = '0', last = '', step = '1'] =
    /^(\d+|[a-z])?:(\d+|[a-z])(?::([1-9]\d*))?$/i.exec(range) ?? [];
  const isAlphabetic = Number.isNaN(Number(first));
  const [from = 0, to = 0] = [first, last].map((bound) =>
    isAlphabetic ? letters.indexOf(bound) : Number(bound),
  );
  const width = /^0\d/.test(first) ? first.length : 0;
  if (last === '' || !(from <= to) || (width > 0 && last.length !== width))
    throw inventoryError(where, 'has a range that is not like [1:5], [01:10] or [a:f]');
  const length = Math.floor((to - from) / Number(step)) + 1;
  if (length > room) throw inventoryError(where, `has ranges of more than ${maxListed} hosts`);
  const tails = expandRanges(tail, where, room / length);
  return Array.from({ length }, (_, index) => from + index * Number(step))
    .map((value) => (isAlphabetic ? letters[value] : String(value).padStart(width, '0')))
    .flatMap((part) => tails.map((rest) => `${head}${part}${rest}`));
}

export class Groups {
  readonly #groups = new Map<string, Member>();
  readonly #hosts = new Map<string, Member>();
  readonly #depths = new Map([['all', 0]]);

  constructor(private readonly label: string) {}

  addGroup(name: string, { variables = {}, parent }: { variables?: Variables; parent?: string } = {}): void {
    const group = this.#group(name);
    group.variables = { ...group.variables, ...variables };
    if (parent !== undefined) group.parents.add(parent);
  }

  /** A pattern may have ranges and a port. An IPv6 address with a port is in brackets. */
  addHosts(pattern: string, group: string, variables: Variables = {}, where = this.label): void {
    const [, ipv6, named, port] =
      /^(?:\[((?:[\da-f]*:){2,}[\da-f.]*)\]|((?:[^:[]|\[[^\]]*\])+)):(\d+)$/i.exec(pattern) ?? [];
    for (const name of ipv6 ? [ipv6] : expandRanges(named ?? pattern, where)) {
      const host = this.#hosts.get(name) ?? {
        variables: port ? { ansible_port: Number(port) } : {},
        parents: new Set(),
      };
      this.#hosts.set(name, {
        variables: { ...host.variables, ...variables },
        parents: host.parents.add(group),
      });
    }
    if (this.#hosts.size > maxListed) throw inventoryError(this.label, `has more than ${maxListed} hosts`);
  }

  hosts(): AnsibleHost[] {
    const priority = (name: string): number =>
      Number(this.#group(name).variables.ansible_group_priority ?? 1);
    return [...this.#hosts].map(([name, { variables, parents }]) => {
      const own = [...parents].filter((group) => group !== 'all' && group !== 'ungrouped');
      const all = new Set(['all', ...(own.length > 0 ? own : ['ungrouped'])]);
      for (const group of all) for (const parent of this.#group(group).parents) all.add(parent);
      const groups = [...all]
        .sort((a, b) => this.#depth(a) - this.#depth(b) || priority(a) - priority(b) || (a < b ? -1 : 1))
        .map((group) => ({
          name: group,
          depth: this.#depth(group),
          variables: this.#group(group).variables,
        }));
      return { name, groups, variables };
    });
  }

  #group(name: string): Member {
    if (!this.#groups.has(name)) this.#groups.set(name, { variables: {}, parents: new Set() });
    return this.#groups.get(name)!;
  }

  #depth(name: string, below = 0): number {
    if (below > maxDepth)
      throw inventoryError(
        this.label,
        `has the group ${name} within itself, or more than ${maxDepth} groups deep`,
      );
    const depth =
      this.#depths.get(name) ??
      1 +
        [...this.#group(name).parents].reduce(
          (most, parent) => Math.max(most, this.#depth(parent, below + 1)),
          0,
        );
    this.#depths.set(name, depth);
    return depth;
  }
}
