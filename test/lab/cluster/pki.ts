export * from '../../../tools/testing/src/cluster/pki.js';
