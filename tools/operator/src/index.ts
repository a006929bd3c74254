export type { OperatorLogger } from './context.js';
export { errorCatalog, type OperatorErrorCode } from './errors.js';
export { formatManifests, operatorManifests, type ManifestOptions } from './manifests/index.js';
export { monitoringManifests, type MonitoringOptions } from './monitoring/objects.js';
export type { Condition, HostStatus, WindowsHost } from './resource.js';
export { runOperator, type OperatorOptions } from './run.js';
