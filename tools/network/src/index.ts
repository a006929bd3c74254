export { networkRecordSchema, readNetworkRecord, type NetworkRecord } from './cluster/record.js';
export type { DaemonSetSummary } from './cluster/survey.js';
export { errorCatalog, type NetworkErrorCode } from './errors.js';
export { ensureHostNetwork, readHostNetwork, type EnsureNetworkOptions } from './host/ensure.js';
export { removeHostNetwork } from './host/remove.js';
export { networkLayout, renderNetwork, type NetworkLayout } from './host/render.js';
export type { HostConfig, NetworkDaemon, OverlayNetwork, StartupTask } from './host/settings.js';
export {
  inspectHostNetwork,
  planHostNetwork,
  type HostNetworkChange,
  type HostNetworkState,
} from './host/state.js';
export { inspectNetwork, listWindowsDaemonSets, type NetworkChange, type NetworkStatus } from './inspect.js';
export { findWindowsAgents } from './other.js';
export type { NetworkInput, PluginName } from './plugin.js';
export { setUpNetwork, type NetworkSetupOptions, type NetworkSetupResult } from './setup.js';
export { taskFor } from './host/settings.js';
export { inspectTask, registerTask, taskProblem, unregisterTask, type TaskState } from './host/task.js';
