export { coreError, errorCatalog, toWinnodeError, type CoreErrorCode } from '../error-catalog.js';
export * from '../errors.js';
