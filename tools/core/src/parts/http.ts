export * from '../http/certificates.js';
export * from '../http/client.js';
export { isPassingFailure, isPassingStatus } from '../http/failures.js';
export * from '../http/proxy.js';
export type * from '../http/types.js';
export { basicAuthorizationOf, displayUrl, parseHttpUrl } from '../http/url.js';
