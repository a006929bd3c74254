// Every name that a released package exported is still exported from the same place.
import { beforeAll, describe, expect, test } from '@jest/globals';
import ts from 'typescript';
import { sourceBySpecifier } from '../../scripts/workspace.js';
import { fixtureJson } from './fixtures.js';

let program;

beforeAll(() => {
  const options = {
    module: ts.ModuleKind.NodeNext,
    noLib: true,
    types: [],
    paths: Object.fromEntries(Object.entries(sourceBySpecifier).map(([name, source]) => [name, [source]])),
  };
  // Names are known without the libraries' declarations, which are slow to read.
  const fileExists = (path) => !path.includes('node_modules') && ts.sys.fileExists(path);
  const host = { ...ts.createCompilerHost(options), fileExists };
  program = ts.createProgram(Object.values(sourceBySpecifier), options, host);
});

function declaredNames(specifier) {
  const checker = program.getTypeChecker();
  const module = checker.getSymbolAtLocation(program.getSourceFile(sourceBySpecifier[specifier]));
  return checker.getExportsOfModule(module).map(({ name }) => name);
}

describe('no value or type is gone from', () => {
  test.each(Object.entries(fixtureJson('exports.json')))('%s', async (specifier, { values, types }) => {
    const module = await import(specifier);
    const declared = declaredNames(specifier);
    expect({
      values: values.filter((name) => module[name] === undefined),
      types: types.filter((name) => !declared.includes(name)),
    }).toEqual({ values: [], types: [] });
  });
});
