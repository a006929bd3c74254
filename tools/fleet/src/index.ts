export { applyGroups } from './config/groups.js';
export { hostsFromInstances, readInventory } from './config/inventory.js';
export { configText, type ConfigDraft } from './config/new-config.js';
export { joinValuesFrom, plainOptions, readConfig, type ConfigOptions } from './config/read-config.js';
export { configJsonSchema } from './config/schema.js';
export { findHost, selectHosts, type HostSelection } from './config/select.js';
export { joinCommands } from './engine/commands.js';
export type { Shell } from './engine/shell.js';
export { errorCatalog, type FleetErrorCode } from './errors.js';
export { resolveHosts } from './hosts/resolve-hosts.js';
export {
  openFleet,
  type CallOptions,
  type Fleet,
  type FleetReading,
  type HostsOptions,
  type OpenFleetOptions,
} from './open-fleet.js';
export type {
  BootstrapOptions,
  DisruptionOptions,
  FleetOptions,
  GatherOptions,
  HostEntry,
  HostSettings,
  JoinValues,
  MaintainOptions,
  NodeOptions,
  PreflightOptions,
  ResetOptions,
  StatusOptions,
  UpgradeOptions,
} from './options.js';
export type {
  Action,
  Change,
  ChangeOutcome,
  Effect,
  FileDiff,
  FleetResult,
  GatherOutcome,
  GatherResult,
  HostOutcome,
  HostResult,
  HostState,
  MaintainOutcome,
  NodeOutcome,
  PreflightOutcome,
  StatusOutcome,
  StatusResult,
} from './results.js';
export { describeCluster, type ClusterDescription } from './session/describe-cluster.js';
