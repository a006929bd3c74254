// One host of the sweep, which is set up anew for each case.
import type { ApiWrite } from '../lab/cluster/front.js';
import { waitFor, type Cluster } from '../lab/cluster/index.js';
import type { LabHost, Operation } from '../lab/index.js';
import type { Cut } from './cases.js';
import { differences, endStateOf, leftovers, type EndState } from './end-state.js';
import {
  apiOperationName,
  hostOperationName,
  leaseRenewal,
  OperationLog,
  slotRenewal,
  type Phase,
} from './operations.js';
import type { Command, Invocation, Runner } from './runner.js';

export interface Scenario {
  command: Command;
  payload: string;
  /** The host joins with this payload first, undisturbed. */
  joinedWith?: string;
}

interface Watch {
  log: OperationLog;
  cut: Cut | undefined;
  fired: boolean;
  rebootsBefore: number;
  payload: string;
  kill?: () => Promise<unknown>;
  /** A reboot that the cut began. */
  rebooting?: Promise<void>;
}

export class Station {
  /** What winnode logged in the latest case. */
  transcript: string[] = [];
  readonly #kubeconfig: string;
  #watch: Watch | undefined;
  /** By the payload that a run ends with. */
  readonly #expected = new Map<string, EndState>();
  /** The payload of a host that is known to be right. Its next upgrade goes to the other one, which saves a join. */
  #settledOn: string | undefined;
  #execsWhileStopping = 0;
  readonly #execNames = new Map<string, string>();

  constructor(
    readonly host: LabHost,
    private readonly cluster: Cluster,
    private readonly runner: Runner,
    private readonly scenario: Scenario,
  ) {
    // Its own user tells this host's API writes from those of the others.
    this.#kubeconfig = cluster.userKubeconfig({ user: host.nodeName, groups: ['system:masters'] });
    host.intercept((operation) => this.#onHostOperation(operation));
  }

  /** Runs undisturbed to learn the right end state, and gives the operations. */
  async calibrate(): Promise<string[]> {
    const operations: string[] = [];
    for (let runs = this.scenario.command === 'upgrade' ? 2 : 1; runs > 0; runs--) {
      const { log, payload } = await this.#run(undefined);
      const state = await endStateOf(this.cluster, this.host);
      const left = leftovers(state);
      if (left.length > 0) throw new Error(`An undisturbed run left ${left.join(', ')}.`);
      this.#expected.set(payload, state);
      this.#settledOn = payload;
      operations.push(...log.completed);
    }
    return operations;
  }

  /** Gives what went wrong, which is nothing for a case that passes. */
  async attempt(cut: Cut): Promise<string[]> {
    try {
      const { fired, payload } = await this.#run(cut);
      const expected = this.#expected.get(payload) as EndState;
      if (!fired) return ['the cut never fired'];
      let found: string[] = [];
      // Services that a late reboot stopped need a moment to start.
      const matches = async (): Promise<boolean> =>
        (found = differences(expected, await endStateOf(this.cluster, this.host))).length === 0;
      await waitFor('the end state', matches, 20_000).catch((error: unknown) => {
        if (found.length === 0) throw error;
      });
      if (found.length === 0) this.#settledOn = payload;
      return found;
    } catch (error) {
      return [(error as Error).message];
    }
  }

  onApiWrite(write: ApiWrite): Promise<void> {
    return this.#pass(apiOperationName(write), write.phase, () => write.reset());
  }

  /** A quick run could end before its first renewals, and the list of operations must not depend on speed. */
  async #holdForRenewals(): Promise<void> {
    const watch = this.#watch;
    const renewals = [leaseRenewal, ...(this.scenario.joinedWith ? [slotRenewal] : [])];
    const awaited = renewals.filter((id) => !watch?.cut || watch.cut.operation === id);
    if (watch)
      await waitFor(
        'the renewals',
        () => watch.fired || awaited.every((id) => watch.log.completed.includes(id)),
      );
  }

  async #onHostOperation(operation: Operation): Promise<void> {
    const { host } = this;
    const { kind, phase, detail } = operation;
    if (kind === 'exec' && phase === 'before') {
      // A shutdown answers one exec and ends at the next, however loaded the machine is.
      if (host.machine.power.state !== 'stopping') this.#execsWhileStopping = 0;
      else if (++this.#execsWhileStopping > 1) return void host.reboot();
    }
    const boot = host.entries('up').length - (this.#watch?.rebootsBefore ?? 0);
    // The host deletes a request once it is read, so an exec is named as it begins.
    const name = this.#execNames.get(detail) ?? hostOperationName(host, operation, boot);
    if (kind === 'exec') this.#execNames.set(detail, name);
    if (phase === 'before' && /^exec:.*(?:Set|Remove)-ServiceSet/.test(name)) await this.#holdForRenewals();
    await this.#pass(name, phase, () => host.dropConnections());
  }

  async #pass(name: string, phase: Phase, resetConnection: () => void): Promise<void> {
    const watch = this.#watch;
    if (!watch || watch.fired) return;
    const id = watch.log.record(name, phase);
    if (watch.cut?.operation !== id || watch.cut.phase !== phase) return;
    watch.fired = true;
    this.#note(`--- ${watch.cut.id}`);
    if (watch.cut.way === 'reboot') return void (watch.rebooting = this.host.reboot());
    await watch.kill?.();
    resetConnection();
  }

  #note(line: string): void {
    this.transcript.push(`${new Date().toISOString().slice(11, 23)} ${line}`);
  }

  async #run(cut: Cut | undefined): Promise<Watch> {
    const { host, cluster, runner } = this;
    const { command, payload: newer, joinedWith } = this.scenario;
    const from = command === 'upgrade' ? this.#settledOn : undefined;
    const payload = from === newer ? (joinedWith as string) : newer;
    this.#settledOn = undefined;
    const log = (line: string): void => this.#note(line);
    const invocation: Invocation = { command, host, payload, kubeconfig: this.#kubeconfig, log };
    this.#watch = undefined;
    this.#execNames.clear();
    if (from === undefined) {
      await host.rebuild();
      await cluster.request('DELETE', `/api/v1/nodes/${host.nodeName}`);
    }
    if (from === undefined && joinedWith) {
      host.features.set('Containers', 'Installed');
      await runner.finish({ ...invocation, command: 'bootstrap', payload: joinedWith });
    }

    this.transcript = [];
    const rebootsBefore = host.entries('up').length;
    const watch: Watch = (this.#watch = {
      log: new OperationLog(),
      cut,
      fired: false,
      rebootsBefore,
      payload,
    });
    if (cut?.way === 'kill') {
      const { child, finished } = runner.spawn(invocation);
      watch.kill = () => (child.kill('SIGKILL'), finished);
      this.transcript.unshift((await finished).stderr);
    }
    await runner.finish(invocation);
    await watch.rebooting;
    return watch;
  }
}
