import { collectDefaultMetrics, Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { WindowsHost } from './resource.js';

export interface Readings {
  ownHosts(): WindowsHost[];
  isLeading(): boolean;
  isInputValid(): boolean;
  isHeld(): boolean;
}

// A host whose entry is wrong never gets a state.
const states = ['Done', 'Drifted', 'Degraded', 'NotJoined', 'Unreachable', 'Unknown'];

export class Metrics {
  readonly registry: Registry = new Registry();
  readonly visits: Counter<'result'>;
  readonly changes: Histogram<'action'>;

  constructor(readings: Readings) {
    const registers = [this.registry];
    collectDefaultMetrics({ register: this.registry });
    this.visits = new Counter({
      registers,
      name: 'winnode_visits_total',
      help: 'Visits to hosts, by result.',
      labelNames: ['result'],
    });
    this.changes = new Histogram({
      registers,
      name: 'winnode_change_duration_seconds',
      help: 'How long each change of a host took, by what was done.',
      labelNames: ['action'],
      buckets: [10, 30, 60, 120, 300, 600, 1200],
    });
    new Gauge({
      registers,
      name: 'winnode_hosts',
      help: "This replica's hosts, by state.",
      labelNames: ['state'],
      collect(): void {
        const hosts = readings.ownHosts();
        for (const state of states)
          this.set({ state }, hosts.filter(({ status }) => (status?.state ?? 'Unknown') === state).length);
      },
    });
    const flags = [
      ['winnode_leader', 'Whether this replica leads.', () => readings.isLeading()],
      [
        'winnode_input_valid',
        'Whether the config, the payload and the cluster could be read.',
        () => readings.isInputValid(),
      ],
      [
        'winnode_rollout_held',
        'Whether a change that was rolled back is kept from the other nodes.',
        () => readings.isHeld(),
      ],
    ] as const;
    for (const [name, help, read] of flags) {
      new Gauge({
        registers,
        name,
        help,
        collect(): void {
          this.set(Number(read()));
        },
      });
    }
  }
}
