export type { PreflightInput } from './checks/check.js';
export { errorCatalog, type PreflightErrorCode } from './errors.js';
export { inspectClusterForPreflight, type ClusterInspection } from './inspect-cluster.js';
export {
  inspectForPreflight,
  type HostInspection,
  type HostInspectionOptions,
  type Probe,
} from './inspect-host.js';
export { inspectNeighbours, type Neighbours } from './inspect-neighbours.js';
export {
  checkSkipNames,
  formatChecks,
  preflightChecks,
  preflightError,
  runChecks,
  type CheckResult,
} from './run-checks.js';
