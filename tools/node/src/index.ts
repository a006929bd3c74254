export {
  apiPath,
  checkAccess,
  describeRight,
  openCluster,
  type Cluster,
  type ClusterOptions,
  type ClusterSource,
  type KubeConfigMap,
  type KubeNode,
  type KubePod,
  type KubeSecret,
  type RequestOptions,
  type Right,
  type Wire,
} from '@winnode/cluster';
export { errorCatalog, type NodeErrorCode } from './errors.js';
export { checkNodeName } from './names.js';
export { getNode, summarizeNode, type NodeCondition, type NodeSummary, type Taint } from './summary.js';
export { nodeRights, rolloutLease } from './access.js';
export { identityFromFacts, type NodeIdentity } from './approve/identity.js';
export { deleteJoinRecord, readJoinRecord, recordJoin, type JoinRecord } from './approve/join-record.js';
export {
  approveJoin,
  approveNode,
  approveWhile,
  type ApprovalResult,
  type ApproveOptions,
} from './approve/join.js';
export { approveRenewals, watchRenewals, type RenewalResult } from './approve/renewals.js';
export type { Decision } from './approve/requests.js';
export { cordonNode, uncordonNode, type CordonOptions, type CordonResult } from './cordon.js';
export {
  drainNode,
  previewDrain,
  type DrainOptions,
  type DrainPreview,
  type DrainResult,
} from './drain/drain.js';
export { recordNodeEvent, type NodeEvent } from './event.js';
export { currentRolloutHolder, withRolloutLease, type RolloutLeaseOptions } from './rollout-lease.js';
export {
  deleteNode,
  parseTaint,
  planNodeUpdate,
  updateNode,
  type NodeUpdate,
  type UpdateResult,
} from './update.js';
export { verifyNode, type VerifyOptions, type VerifyResult } from './verify/verify.js';
export { waitForNode, type WaitOptions, type WaitResult } from './wait.js';
