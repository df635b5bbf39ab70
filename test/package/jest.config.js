import base from '../../jest.config.js';

export default {
  ...base,
  rootDir: '../..',
  roots: ['<rootDir>/test/package'],
  testPathIgnorePatterns: ['/fixtures/'],
  globalSetup: '<rootDir>/test/package/support/pack.js',
  // Installs take most of the time, and depend on the registry.
  testTimeout: 600_000,
};
