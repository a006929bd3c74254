export { hostsFromInstances, readInventory } from './config/inventory.js';
export { joinValuesFrom, plainOptions, readConfig, type ConfigOptions } from './config/read-config.js';
export { configJsonSchema } from './config/schema.js';
export { joinCommands } from './engine/commands.js';
export type { Shell } from './engine/step.js';
export { errorCatalog, type FleetErrorCode } from './errors.js';
export { openFleet, type CallOptions, type Fleet, type OpenFleetOptions } from './open-fleet.js';
export type {
  BootstrapOptions,
  DisruptionOptions,
  FleetOptions,
  GatherOptions,
  HostEntry,
  JoinValues,
  MaintainOptions,
  NodeOptions,
  PreflightOptions,
  ResetOptions,
  StatusOptions,
  UpgradeOptions,
} from './options.js';
export type * from './results.js';
export type { NodeOutcome } from './verbs/apply.js';
export type { GatherOutcome, GatherResult } from './verbs/gather.js';
export type { MaintainOutcome } from './verbs/maintain.js';
export type { PreflightOutcome } from './verbs/preflight.js';
export type { HostState, StatusOutcome } from './verbs/status.js';
