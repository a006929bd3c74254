export { checkAccess, describeRight, type Right } from './access.js';
export { retryOnConflict } from './conflict.js';
export type { ClusterSource } from './endpoint.js';
export { errorCatalog, type ClusterErrorCode } from './errors.js';
export type { PluginTerminal } from './exec-plugin.js';
export { withLease, type LeaseOptions } from './lease.js';
export { openCluster, type ClusterOptions } from './open-cluster.js';
export { listAndWatch, serverSideApply } from './optional.js';
export * from './types.js';
