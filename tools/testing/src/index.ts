export type { TestPayload } from './payload.js';
export {
  createTestCluster,
  type TestCluster,
  type TestClusterOptions,
  type TestFleetOptions,
} from './test-cluster.js';
export type { TestHost, TestHostOptions, TestService } from './test-host.js';
