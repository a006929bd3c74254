// Each verb opens a fleet for one call. The lists of steps that they run are in @winnode/fleet.
import {
  openFleet,
  type BootstrapOptions,
  type ChangeOutcome,
  type Fleet,
  type FleetResult,
  type GatherOptions,
  type GatherResult,
  type MaintainOptions,
  type MaintainOutcome,
  type NodeOutcome,
  type OpenFleetOptions,
  type PreflightOptions,
  type PreflightOutcome,
  type ResetOptions,
  type StatusOptions,
  type StatusResult,
  type UpgradeOptions,
} from '@winnode/fleet';

async function withFleet<Result>(
  options: OpenFleetOptions,
  work: (fleet: Fleet) => Promise<Result>,
): Promise<Result> {
  const fleet = await openFleet(options);
  try {
    return await work(fleet);
  } finally {
    await fleet.close();
  }
}

/** Makes each host a worker of the cluster, or repairs what has drifted. A finished host is left as it is. */
export function bootstrap(options: BootstrapOptions): Promise<FleetResult<NodeOutcome>> {
  return withFleet(options, (fleet) => fleet.apply());
}

/** Rolls a new payload or config over joined hosts. A node that does not come back is restored, and ends the rollout. */
export function upgrade(options: UpgradeOptions): Promise<FleetResult<NodeOutcome>> {
  return withFleet(options, (fleet) => fleet.upgrade());
}

/** Drains, patches and reboots each node in turn. */
export function maintain(options: MaintainOptions): Promise<FleetResult<MaintainOutcome>> {
  return withFleet(options, (fleet) => fleet.maintain());
}

/** Takes each host out of the cluster and removes what winnode made there. Features and the host's name stay. */
export function reset(options: ResetOptions): Promise<FleetResult<ChangeOutcome>> {
  return withFleet(options, (fleet) => fleet.remove());
}

/** Compares each host with what bootstrap would make of it, and changes nothing. */
export function status(options: StatusOptions): Promise<StatusResult> {
  return withFleet(options, (fleet) => fleet.status());
}

/** Runs every check that bootstrap starts with, and reports all problems at once. */
export function preflight(options: PreflightOptions): Promise<FleetResult<PreflightOutcome>> {
  return withFleet(options, (fleet) => fleet.preflight());
}

/** Writes one archive for all hosts. What cannot be collected is listed in it, and is no failure. */
export function gather(options: GatherOptions): Promise<GatherResult> {
  return withFleet(options, (fleet) => fleet.gather(options));
}
