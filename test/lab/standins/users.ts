// The LocalAccounts cmdlets, for the built-in Administrator.
import { LOGIN_SID, ORDINARY_SID } from '../windows/acls.js';
import { WindowsError } from '../windows/errors.js';
import type { Machine } from '../windows/machine.js';
import { sameText } from './output.js';
import type { StandIns } from './types.js';

export const isLoginEnabled = ({ faults, persistent }: Machine): boolean =>
  !faults.has('administrator-disabled') || persistent.has('administrator-enabled');

function change(machine: Machine, name: string, field: string, value: unknown): void {
  machine.demandAdministrator();
  if (!sameText(name, 'Administrator')) throw new WindowsError(0, `User ${name} was not found.`);
  machine.persistent.set(`administrator-${field}`, value);
}

export const users: StandIns = {
  handlers: {
    'Get-LocalUser': (_, { machine }) => [
      { Name: 'Administrator', Enabled: isLoginEnabled(machine), SID: LOGIN_SID },
      { Name: 'ordinary', Enabled: true, SID: ORDINARY_SID },
    ],
    'Set-LocalUser': ({ Name, Text }: { Name: string; Text: string }, { machine }) =>
      change(machine, Name, 'password', Text),
    'Enable-LocalUser': ({ Name }: { Name: string }, { machine }) => change(machine, Name, 'enabled', true),
  },
};
