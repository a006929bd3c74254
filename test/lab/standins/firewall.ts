// Windows Firewall's rules. They filter nothing but SSH and a pod network's VXLAN packets.
import { randomUUID } from 'node:crypto';
import { WindowsError } from '../windows/errors.js';
import type { Machine } from '../windows/machine.js';
import { enumValue, pick, sameText } from './output.js';
import type { StandIns } from './types.js';

export interface FirewallRule {
  readonly name: string;
  displayName: string;
  description: string;
  group: string;
  protocol: string;
  localPort: string[];
  direction: string;
  action: string;
  enabled: boolean;
  profile: string;
}

interface Settings {
  Description?: string;
  Protocol?: string;
  LocalPort?: string[];
  Direction?: string;
  Action?: string;
  Enabled?: string;
  Profile?: string[];
}

interface Selection {
  Name?: string[];
  DisplayName?: string[];
  Group?: string[];
}

function select(machine: Machine, { Name, DisplayName, Group }: Selection): FirewallRule[] {
  machine.demandAdministrator();
  const property = Group && !Name ? 'group' : DisplayName && !Name ? 'displayName' : 'name';
  const missing = (name: string): string =>
    `No MSFT_NetFirewallRule objects found with property '${property}' equal to '${name}'.`;
  return pick(machine.firewall, Name ?? Group ?? DisplayName, (rule) => rule[property], missing);
}

function apply(rule: FirewallRule, given: Settings): FirewallRule {
  const protocol = given.Protocol?.toUpperCase() ?? rule.protocol;
  if (
    !/^(TCP|UDP|ICMPV[46]|ANY|\d+)$/i.test(protocol) ||
    (given.LocalPort && !['TCP', 'UDP'].includes(protocol))
  )
    throw new WindowsError(0, 'The protocol is invalid.');
  if (given.LocalPort?.some((port) => !/^(\d+(-\d+)?|any)$/i.test(port) || parseInt(port) > 65535))
    throw new WindowsError(0, 'The port is invalid.');
  return Object.assign(rule, {
    protocol,
    description: given.Description ?? rule.description,
    localPort: given.LocalPort ?? rule.localPort,
    direction: given.Direction ?? rule.direction,
    action: given.Action ?? rule.action,
    enabled: given.Enabled === undefined ? rule.enabled : sameText(given.Enabled, 'True'),
    profile: given.Profile?.join(', ') ?? rule.profile,
  });
}

export function addFirewallRule(
  machine: Machine,
  given: Settings & { Name?: string; DisplayName: string; Group?: string },
): FirewallRule {
  const { Name: name = `{${randomUUID()}}`, DisplayName: displayName, Group: group = '' } = given;
  if (machine.firewall.some((rule) => sameText(rule.name, name))) throw new WindowsError(183);
  const defaults = {
    description: '',
    protocol: 'Any',
    localPort: ['Any'],
    direction: 'Inbound',
    action: 'Allow',
    enabled: true,
    profile: 'Any',
  };
  const rule = apply({ name, displayName, group, ...defaults }, given);
  machine.firewall.push(rule);
  return rule;
}

/** Windows drops what no rule allows, and a rule that blocks beats one that allows. */
export function allowsInbound(
  { firewall }: Pick<Machine, 'firewall'>,
  protocol: 'TCP' | 'UDP',
  port: number,
): boolean {
  const includesPort = (range: string): boolean => {
    const [first, last = first] = range.split('-');
    return sameText(range, 'Any') || (Number(first) <= port && port <= Number(last));
  };
  const rules = firewall
    .filter((rule) => rule.enabled && sameText(rule.direction, 'Inbound'))
    .filter(
      (rule) => [protocol, 'ANY'].includes(rule.protocol.toUpperCase()) && rule.localPort.some(includesPort),
    );
  return rules.length > 0 && rules.every((rule) => sameText(rule.action, 'Allow'));
}

function show(rule: FirewallRule): object {
  return {
    Name: rule.name,
    InstanceID: rule.name,
    DisplayName: rule.displayName,
    Description: rule.description || null,
    Group: rule.group || null,
    Profile: rule.profile,
    Enabled: enumValue('FirewallEnabled', String(rule.enabled)),
    Direction: enumValue('FirewallDirection', rule.direction),
    Action: enumValue('FirewallAction', rule.action),
  };
}

export const firewall: StandIns = {
  handlers: {
    'Get-NetFirewallRule': (given: Selection, { machine }) => select(machine, given).map(show),
    'New-NetFirewallRule': (given: Parameters<typeof addFirewallRule>[1], { machine }) => {
      machine.demandAdministrator();
      return show(addFirewallRule(machine, given));
    },
    'Set-NetFirewallRule': (given: Selection & Settings, { machine }) =>
      select(machine, given).forEach((rule) => apply(rule, given)),
    'Remove-NetFirewallRule': (given: Selection, { machine }) =>
      select(machine, given).forEach((rule) => machine.firewall.splice(machine.firewall.indexOf(rule), 1)),
    // One port is a string, and several are an array.
    'Get-NetFirewallPortFilter': (given: { AssociatedNetFirewallRule?: { Name: string } }, { machine }) =>
      select(machine, { Name: [given.AssociatedNetFirewallRule?.Name ?? '*'] }).map(
        ({ name, protocol, localPort }) => ({
          InstanceID: name,
          Protocol: protocol,
          LocalPort: localPort.length === 1 ? localPort[0] : localPort,
          RemotePort: 'Any',
        }),
      ),
  },
};
