export { inspectCloudName } from './cloud-name.js';
export { connect } from './connect.js';
export { errorCatalog, type ConnectErrorCode } from './errors.js';
export { inspectFacts } from './facts.js';
export { createLoginGate, type LoginGate } from './login/gate.js';
export type { ConnectOptions, FileSource, HostKeyPolicy, Timeouts } from './options.js';
export { resolveTarget, type ResolvedTarget } from './resolve/resolve-target.js';
export type { Endpoint } from './resolve/target.js';
export { openTunnel, type BastionTunnel } from './tunnel.js';
