export * from './fields.js';
export * from './hash.js';
export type * from './node-spec.js';
export * from './operation.js';
export * from './parts/errors.js';
export * from './parts/host.js';
export * from './parts/http.js';
export * from './parts/input.js';
export * from './redact.js';
export * from './retry.js';
export {
  holdsUrlLogin,
  holdsUrlPassword,
  isCredentialFile,
  isSecretField,
  secretMask,
  secretsInConfig,
  secretsOfVariable,
} from './secrets.js';
export * from './units.js';
export * from './waiting.js';
export * from './windows/command-line.js';
export * from './windows/path.js';
