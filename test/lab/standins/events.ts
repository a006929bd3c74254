// The event logs. Only the service manager's can be read by a script.
import type { MachineView } from '../contract.js';
import { sameText } from './output.js';
import type { StandIns } from './types.js';

const levels = { Error: 2, Information: 4 };

/** What the Module Logging policy has written. */
export function loggedParameters({ persistent }: MachineView): string[] {
  if (!persistent.has('module-log')) persistent.set('module-log', []);
  return persistent.get('module-log') as string[];
}

export const events: StandIns = {
  handlers: {
    'events.logParameter': ({ line }: { line: string }, { machine }) =>
      void loggedParameters(machine).push(line),
    'events.read': ({ logs, oldestFirst }: { logs: string[]; oldestFirst: boolean }, { machine }) => {
      const entries = logs.some((log) => sameText(log, 'System')) ? machine.services.events : [];
      return (oldestFirst ? entries : entries.toReversed()).map(({ time, id, level, message }) => ({
        TimeCreated: new Date(time + machine.clockOffsetMs),
        Id: id,
        Level: levels[level],
        LevelDisplayName: machine.german ? { Error: 'Fehler', Information: 'Informationen' }[level] : level,
        LogName: 'System',
        ProviderName: 'Service Control Manager',
        Message: message,
      }));
    },
  },
};
