export {
  deleteBootstrapTokens,
  mintBootstrapToken,
  type BootstrapToken,
  type MintOptions,
  type TokenSelector,
} from './bootstrap-token.js';
export { inspectCertificates, type CertificateSummary } from './certificates.js';
export { credentialsFromSecret, openShiftCredentials, type SecretOptions } from './cluster.js';
export {
  credentialsFromToken,
  type ApiServer,
  type CertificateCredentials,
  type Credentials,
  type TokenCredentials,
} from './credentials.js';
export { discoverCredentials, type DiscoveryOptions } from './discovery.js';
export { errorCatalog, type KubeconfigErrorCode } from './errors.js';
export { formatKubeconfig, writeKubeconfig } from './file.js';
export { credentialsFromIgnition } from './ignition.js';
export { readJoinValues, readToken } from './join-line.js';
export { issueNodeCredentials, type NodeCertificateOptions } from './node-certificate.js';
export { apiServerForNodes } from './node-server.js';
export { bootstrapTokenId } from './token-format.js';
