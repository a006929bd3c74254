export * from '../input/text.js';
export * from '../input/validate.js';
export * from '../input/write-file.js';
export * from '../input/yaml.js';
