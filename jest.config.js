export default {
  roots: ['tools', 'test'],
  testMatch: ['**/*.test.ts'],
  // Each of these has a command of its own, such as `npm run test:safety`.
  testPathIgnorePatterns: [
    '/node_modules/',
    '<rootDir>/test/(?:compat/lab|daily|network|operator|packages|safety|upstream|wine)/',
  ],
  modulePathIgnorePatterns: ['/dist/'],
  testEnvironmentOptions: { customExportConditions: ['@winnode/source', 'node', 'node-addons'] },
  extensionsToTreatAsEsm: ['.ts', '.ps1', '.yaml'],
  moduleFileExtensions: ['ts', 'js', 'mjs', 'cjs', 'json', 'node'],
  moduleNameMapper: { '^(\\.{1,2}/.*)\\.js$': '$1' },
  transform: {
    '\\.ts$': ['@swc/jest', { jsc: { target: 'es2023', experimental: { keepImportAttributes: true } } }],
    '\\.(ps1|yaml)$': '<rootDir>/scripts/jest-text-transform.js',
  },
  // A ceiling for hangs, not a speed check. Most of a lab test is waiting, so workers outnumber cores.
  testTimeout: 300_000,
  maxWorkers: 6,
};
