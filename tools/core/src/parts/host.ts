export { createHost } from '../host/create-host.js';
export * from '../host/host.js';
export * from '../host/resume.js';
