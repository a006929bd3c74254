import type { Cluster } from '@winnode/cluster';
import { connect, type ConnectOptions } from '@winnode/connect';
import {
  coreError,
  messageOf,
  readText,
  toWinnodeError,
  withDeadline,
  withoutUndefined,
  type ChangeOptions,
  type Host,
} from '@winnode/core';
import { nodeRights } from '@winnode/node';
import type { ProfileName } from '@winnode/render';
import { createTransferCache } from '@winnode/transfer';
import { checkEntries, type CheckedEntry } from './config/entries.js';
import { Places } from './hosts/places.js';
import type {
  BootstrapOptions,
  GatherOptions,
  MaintainOptions,
  PreflightOptions,
  ResetOptions,
  RunOptions,
  StatusOptions,
  UpgradeOptions,
} from './options.js';
import type {
  ChangeOutcome,
  FleetResult,
  GatherResult,
  MaintainOutcome,
  NodeOutcome,
  PreflightOutcome,
  StatusOutcome,
  StatusResult,
} from './results.js';
import { leaseLedger, memoryLedger } from './rollout/ledger.js';
import { Slots } from './rollout/slots.js';
import {
  missingCluster,
  openClusterAccess,
  requireAdministrator,
  type ClusterAccess,
} from './session/cluster-access.js';
import type { Session, Shared, NodeSession } from './session/io.js';
import { RecentRequests } from './session/recent-requests.js';
import { readLocalInput } from './session/local-input.js';
import {
  fingerprintOf,
  openNodeSession,
  sessionFrom,
  takeReading,
  type Needs,
} from './session/node-session.js';
import { apply } from './verbs/apply.js';
import { gather } from './verbs/gather.js';
import { maintain } from './verbs/maintain.js';
import { preflight } from './verbs/preflight.js';
import { reset } from './verbs/reset.js';
import { status } from './verbs/status.js';

export interface OpenFleetOptions extends Partial<RunOptions> {
  /** The caller's own, in place of a kubeconfig. The fleet does not close it. */
  cluster?: Cluster;
  /** In place of SSH. The fleet closes each host that it gets. */
  connect?: (target: string, options: ConnectOptions) => Promise<Host>;
}

/** What one call may set in place of the fleet's own options. */
export type CallOptions<Options> = Partial<
  Omit<Options, 'kubeconfig' | 'context' | 'join' | 'parallel' | 'maxUnavailable'>
>;

/** The config's files, the payload and the cluster as they were at one moment. Its calls read none of them again. */
export interface FleetReading {
  profile: ProfileName;
  /** It changes when anything does that shapes a node. */
  fingerprint: string;
  runsWmco: boolean;
  /** It may miss a certificate request of the last 10 seconds. */
  status(options: HostsOptions): Promise<FleetResult<StatusOutcome>>;
  apply(options: HostsOptions): Promise<FleetResult<NodeOutcome>>;
}

export type HostsOptions = Pick<BootstrapOptions, 'hosts' | 'guard' | keyof ChangeOptions>;

/** Calls may overlap. Each rejects only for what concerns every host, and one host's failure is in its result. */
export interface Fleet {
  /** What `apply` would do. */
  plan(options?: CallOptions<BootstrapOptions>): Promise<FleetResult<NodeOutcome>>;
  /** Makes each host a worker of the cluster, or repairs what has drifted. A finished host is left as it is. */
  apply(options?: CallOptions<BootstrapOptions>): Promise<FleetResult<NodeOutcome>>;
  /** Like `apply`, but only for hosts that have joined, and to whatever version the payload has. */
  upgrade(options?: CallOptions<UpgradeOptions>): Promise<FleetResult<NodeOutcome>>;
  /** Drains, patches and reboots each node in turn. */
  maintain(options?: CallOptions<MaintainOptions>): Promise<FleetResult<MaintainOutcome>>;
  /** Takes each host out of the cluster and removes what winnode made there. Features and the host's name stay. */
  remove(options?: CallOptions<ResetOptions>): Promise<FleetResult<ChangeOutcome>>;
  /** Compares each host with what `apply` would make of it, and changes nothing. */
  status(options?: CallOptions<StatusOptions>): Promise<StatusResult>;
  /** Runs every check that `apply` starts with, and reports all problems at once. */
  preflight(options?: CallOptions<PreflightOptions>): Promise<FleetResult<PreflightOutcome>>;
  /** Writes one archive for all hosts. What cannot be collected is listed in it, and is no failure. */
  gather(options: CallOptions<GatherOptions> & Pick<GatherOptions, 'output'>): Promise<GatherResult>;
  /** For a controller, which makes many calls on single hosts. It dials no host. */
  read(options?: CallOptions<BootstrapOptions>): Promise<FleetReading>;
  /** Waits for the calls under way, and closes the connection to the cluster. */
  close(): Promise<void>;
}

function checkLimit(value: number, name: string): number {
  if (Number.isInteger(value) && value >= 1) return value;
  throw coreError('BAD_INPUT', `${name} must be 1 or more.`);
}

/** A handle that holds the cluster's connection, the caches and the limits. It dials nothing until the first call. */
export function openFleet(given: OpenFleetOptions = {}): Promise<Fleet> {
  return Promise.resolve().then(() => createFleet(given));
}

function createFleet(given: OpenFleetOptions): Fleet {
  const maxUnavailable = checkLimit(given.maxUnavailable ?? 1, 'maxUnavailable');
  const hosts = {
    places: new Places(checkLimit(given.parallel ?? 10, 'parallel')),
    connect: given.connect ?? connect,
  };
  const cache = createTransferCache({ folder: given.cacheDir });
  const calls = new Set<Promise<unknown>>();
  let shared: Promise<Shared> | undefined;
  let closed = false;

  function share(access: ClusterAccess): Shared {
    const { cluster } = access;
    const slots = {
      shared: new Slots(cluster, leaseLedger(cluster), maxUnavailable),
      own: new Slots(cluster, memoryLedger(), maxUnavailable),
    };
    return { ...access, hosts, cache, maxUnavailable, slots };
  }

  /** An opening that failed is tried again by the next call. */
  function reachCluster(entries: readonly CheckedEntry[]): Promise<Shared> {
    const { cluster } = given;
    return (shared ??= (cluster ? Promise.resolve({ cluster }) : openClusterAccess(given, entries)).then(
      share,
      (error: unknown) => {
        shared = undefined;
        throw error;
      },
    ));
  }

  /** Local input is checked first, then the cluster is opened, and only then does `work` reach any host. */
  function call<Input, Result>(
    own: Partial<RunOptions>,
    verb: {
      read: (options: RunOptions, entries: CheckedEntry[]) => Promise<Input>;
      work: (session: Session, input: Input) => Promise<Result>;
      force?: boolean;
      needsNoHost?: boolean;
      /** Says that the verb goes on without a cluster, or throws. */
      onNoCluster?: (options: RunOptions, error: unknown) => void;
    },
  ): Promise<Result> {
    if (closed) return Promise.reject(coreError('USAGE', 'The fleet has been closed.'));
    const perform = async (signal: AbortSignal): Promise<Result> => {
      const options: RunOptions = {
        hosts: [],
        ...given,
        ...withoutUndefined(own),
        force: verb.force,
        signal,
      };
      const entries = verb.needsNoHost ? [] : await checkEntries(options, { dials: !given.connect });
      const input = await verb.read(options, entries);
      const access = await reachCluster(entries).catch((error: unknown) => {
        if (!verb.onNoCluster) throw error;
        verb.onNoCluster(options, error);
        return { ...share({ cluster: missingCluster(toWinnodeError(error)) }), clusterIsGone: true };
      });
      return verb.work({ ...access, options, entries }, input);
    };
    // Each host listens to the call's own signal, as Node warns of many listeners on the caller's.
    const deadline = { timeoutMs: undefined, what: 'The call', signal: own.signal ?? given.signal };
    const result = withDeadline(deadline, perform).finally(() => calls.delete(result));
    calls.add(result);
    return result;
  }

  function onNodes<Result>(
    own: Partial<RunOptions>,
    needs: Needs,
    work: (session: NodeSession) => Promise<Result>,
  ): Promise<Result> {
    return call(own, {
      read: readLocalInput,
      work: async (session, input) => work(await openNodeSession(session, input, needs)),
    });
  }

  const fleet: Fleet = {
    plan: (own) => fleet.apply({ ...own, dryRun: true }),
    async apply(own = {}) {
      const setsUpNetwork = own.setupNetwork ?? given.setupNetwork;
      if (setsUpNetwork && given.join) {
        throw coreError('USAGE', "A join token may not set up the cluster's network.", {
          hint: 'Have an administrator run `winnode network setup` once, then leave out --setup-network.',
        });
      }
      return onNodes(own, { payload: true, joins: true, setsUpNetwork }, (session) =>
        apply(session, 'bootstrap'),
      );
    },
    async upgrade(own = {}) {
      requireAdministrator(given, 'upgrade');
      return onNodes(own, { payload: true, joins: false, rights: nodeRights.drain }, (session) =>
        apply(session, 'upgrade'),
      );
    },
    async maintain(own = {}) {
      requireAdministrator(given, 'maintain');
      return call(own, { read: async ({ run }) => run && readText(run, 'The script'), work: maintain });
    },
    async remove({ force = given.force, ...own } = {}) {
      if (!force) requireAdministrator(given, 'reset');
      return call(own, {
        force,
        read: () => Promise.resolve(),
        work: reset,
        onNoCluster({ signal, logger }, error) {
          if (!force || signal?.aborted) throw error;
          logger?.warn(`Going on without the cluster, as forced. ${messageOf(error)}`);
        },
      });
    },
    status: (own = {}) => onNodes(own, { payload: false }, status),
    preflight: (own = {}) => onNodes(own, { payload: false, joins: true }, preflight),
    gather: (own) =>
      call(own, {
        read: readLocalInput,
        work: (session, input) => gather(session, input, own.output),
        onNoCluster: () => undefined,
      }),
    async read(own = {}) {
      const needs = { payload: true, joins: true };
      const { reading, fingerprint } = await call(own, {
        needsNoHost: true,
        read: (options) => readLocalInput(options, [{}]),
        async work(session, input) {
          const taken = await takeReading(session, input, [{}], needs);
          return { reading: taken, fingerprint: await fingerprintOf(taken, session.options) };
        },
      });
      const on = <Result>(
        hosts: HostsOptions,
        verb: (session: NodeSession) => Promise<Result>,
      ): Promise<Result> =>
        call(
          { ...own, signal: undefined, ...hosts },
          {
            read: () => Promise.resolve(),
            work: async (session) => verb(await sessionFrom(session, reading)),
          },
        );
      const requests = new RecentRequests();
      return {
        profile: (await reading.inputOf({})).info.profile,
        fingerprint,
        runsWmco: reading.neighbours.runsWmco === true,
        status: (hosts) =>
          on(hosts, (session) => status({ ...session, cluster: requests.over(session.cluster) })),
        apply: (hosts) =>
          on(hosts, (session) => apply(session, 'bootstrap')).finally(() => requests.forget()),
      };
    },
    async close() {
      closed = true;
      await Promise.allSettled(calls);
      cache.stopHashing();
      const opened = await shared?.catch(() => undefined);
      if (!given.cluster) await opened?.cluster.close();
    },
  };
  return fleet;
}
