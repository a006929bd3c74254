import { join } from 'node:path';
import ts from 'typescript';
import { packages, root } from '../workspace.js';
import { readPages } from './pages.js';

/** Compiles each `ts` block as a strict module, against the built declarations. */
export function checkSnippets() {
  // The lab's pages show tests, which import the lab from a folder beside it.
  const blocks = new Map(
    readPages()
      .flatMap((page) => page.blocks.filter(({ language }) => ['ts', 'typescript'].includes(language)))
      .map((block, index) => [join(root, 'test', 'host', `snippet-${index}.ts`), block]),
  );
  // The manual installs the root package, which offers every library but this one.
  const { entries } = packages.find(({ name }) => name === 'cli');
  const options = {
    strict: true,
    skipLibCheck: true,
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.NodeNext,
    types: ['node'],
    paths: {
      ...Object.fromEntries(entries.map(({ specifier, types }) => [specifier, [types]])),
      'winnode/*': [join(root, 'dist', 'types', '*', 'index.d.ts')],
    },
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => blocks.get(join(path))?.code ?? ts.sys.readFile(path);
  const program = ts.createProgram([...blocks.keys()], options, host);
  for (const [path, { where }] of blocks) {
    const file = program.getSourceFile(path);
    for (const { messageText } of [
      ...program.getSyntacticDiagnostics(file),
      ...program.getSemanticDiagnostics(file),
    ]) {
      console.error(`${where}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`);
      process.exitCode = 1;
    }
  }
}
