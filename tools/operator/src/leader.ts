// What must happen once for all replicas.
import type { KubeConfigMap, KubeCsr } from '@winnode/cluster';
import { approveRenewals } from '@winnode/node';
import type { Context } from './context.js';
import type { Inputs, LeaderTask } from './input.js';
import type { Members } from './members.js';
import { mirror, planMirror } from './mirror.js';
import { keepMonitors } from './monitoring/task.js';
import { inNamespace, names, type WindowsHost } from './resource.js';
import {
  fromConfig,
  fromInstances,
  fromMachines,
  machinesPath,
  windowsMachines,
  type Machine,
} from './sources.js';
import { Store } from './store.js';
import { Trigger } from './trigger.js';
import { keepUserData } from './user-data.js';

const tasks: readonly LeaderTask[] = [
  { what: 'keep the Secret windows-user-data', run: keepUserData },
  keepMonitors,
];

const wmcoNamespace = 'openshift-windows-machine-config-operator';

export class Leader {
  isLeading: boolean = false;
  /** Fire it when a WindowsHost comes, goes or is edited. */
  readonly sources: Trigger = new Trigger();
  private readonly triggers = tasks.map(() => new Trigger());

  constructor(
    private readonly inputs: Inputs,
    private readonly hosts: Store<WindowsHost>,
    private readonly everyMs: number,
  ) {}

  onInput(): void {
    for (const { fire } of [this.sources, ...this.triggers]) fire();
  }

  /** Until the context's signal aborts, as it does when the Lease is lost. */
  async lead(context: Context, members: Members): Promise<void> {
    const { everyMs, inputs } = this;
    context.logger.info('This replica leads.');
    this.isLeading = true;
    await Promise.all([
      this.mirrorSources(context),
      this.approve(context),
      new Trigger().run(context, { what: "remove dead replicas' Leases", everyMs: 60_000, settleMs: 0 }, () =>
        members.forgetDead(context.signal),
      ),
      ...tasks.map((task, index) =>
        this.triggers[index]!.run(context, { what: task.what, everyMs, settleMs: 0 }, async () => {
          if (inputs.current) await task.run(context, inputs.current);
        }),
      ),
    ]);
    this.isLeading = false;
  }

  private async mirrorSources(context: Context): Promise<void> {
    const { namespace, logger } = context;
    const { fire } = this.sources;
    const [instances, machines] = [new Store<Record<string, string>>(), new Store<Machine>()];
    let told: string[] = [];
    const sync = async (): Promise<void> => {
      const { current: input, isValid } = this.inputs;
      if (!input || !this.hosts.synced) return;
      const { runsWmco } = input.reading;
      const readsInstances = instances.synced && !(runsWmco && namespace === wmcoNamespace);
      const listings = {
        // A trial run with a file of its own must not remove the hosts of the cluster's config, nor the other way round.
        config: fromConfig(undefined),
        file: fromConfig(undefined),
        [input.source]: fromConfig(input.listed, isValid),
        instances: fromInstances(readsInstances ? instances.items.get(names.instances) : undefined),
        machine: fromMachines(
          machines.synced ? [...machines.items.values()] : undefined,
          this.hosts.items,
          runsWmco,
        ),
      };
      const { problems } = listings.instances;
      for (const problem of problems.filter((each) => !told.includes(each)))
        logger.warn(`${problem} Until that is mended, no host of this ConfigMap is removed.`);
      told = problems;
      await mirror(context, planMirror(listings, this.hosts.items));
    };
    const common = { onChange: fire, onSynced: fire };
    await Promise.all([
      instances.follow<KubeConfigMap>(context, {
        ...common,
        path: inNamespace(namespace, 'configmaps'),
        name: names.instances,
        keep: ({ data = {} }) => data,
      }),
      machines.follow<Machine>(context, {
        ...common,
        path: machinesPath,
        labelSelector: windowsMachines,
        optional: true,
        keep: ({ metadata: { name, labels, deletionTimestamp }, spec, status }) => ({
          metadata: { name, labels, deletionTimestamp },
          spec: { providerID: spec?.providerID },
          status: { addresses: status?.addresses },
        }),
      }),
      this.sources.run(
        context,
        { what: 'follow the sources of hosts', everyMs: this.everyMs, settleMs: 300 },
        sync,
      ),
    ]);
  }

  private async approve(context: Context): Promise<void> {
    const { cluster, logger, signal } = context;
    const trigger = new Trigger();
    const pending = new Store<boolean>();
    let told: string[] = [];
    await Promise.all([
      pending.follow<KubeCsr>(context, {
        path: '/apis/certificates.k8s.io/v1/certificatesigningrequests',
        keep: ({ spec, status }) =>
          !status?.conditions?.length && spec.username?.startsWith('system:node:') === true,
        onChange: (_, isPending) => isPending && trigger.fire(),
      }),
      trigger.run(context, { what: 'approve renewals', everyMs: this.everyMs, settleMs: 500 }, async () => {
        if (![...pending.items.values()].includes(true)) return;
        const { decisions } = await approveRenewals(cluster, { signal });
        for (const { request, node, approved, reason } of decisions) {
          if (approved) logger.info(`Approved the renewal of a certificate of ${node}.`);
          else if (!told.includes(request)) logger.info(`Left the request ${request} pending: ${reason}.`);
        }
        told = decisions.map(({ request }) => request);
      }),
    ]);
  }
}
