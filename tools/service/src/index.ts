export { applyServices, ensureServices, type ApplyServiceOptions } from './apply.js';
export type { ArgumentChange } from './argument-changes.js';
export type { WaitOptions } from './change-call.js';
export { checkServiceDefinitions } from './check.js';
export {
  markForRestart,
  releaseServiceFiles,
  removeServices,
  restartServices,
  startServices,
  stopServices,
  type ControlOptions,
  type ControlResult,
} from './control.js';
export type { ServiceDifference, ServiceField } from './differences.js';
export { errorCatalog, type ServiceErrorCode } from './errors.js';
export { inspectServices, type ServiceInspection, type ServiceState } from './inspect.js';
export { readServiceLog, type LogOptions } from './logs/read.js';
export {
  describeCommandLineChange,
  describeServicePlan,
  planServices,
  servicePlanHasWork,
  type PlanOptions,
  type ServiceChange,
  type ServicePlan,
} from './plan.js';
export { readServiceFile } from './service-file.js';
export type { FileHashes } from './wanted.js';
