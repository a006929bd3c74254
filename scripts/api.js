// Usage: npm run api [-- --check]. Reports each package's public API in api/, from its built declarations.
import { sep } from 'node:path';
import ts from 'typescript';
import { updateErrorCodes } from './error-codes.js';
import { writeOrCheck } from './generated.js';
import { modelsModule } from './kubernetes-models.js';
import { packages } from './workspace.js';

await updateErrorCodes();

const allEntries = packages.flatMap(({ entries }) => entries);
const program = ts.createProgram(
  allEntries.map(({ types }) => types),
  { module: ts.ModuleKind.NodeNext, types: [], lib: ['lib.es2023.d.ts'] },
);
const checker = program.getTypeChecker();
const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });

const resolve = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
const statementsOf = (symbol) =>
  (symbol.declarations ?? [])
    .map((node) => (ts.isVariableDeclaration(node) ? node.parent.parent : node))
    .filter((node) => node.parent && ts.isSourceFile(node.parent));

function exportsOf({ types }) {
  const module = checker.getSymbolAtLocation(program.getSourceFile(types));
  return new Map(checker.getExportsOfModule(module).map((symbol) => [resolve(symbol), symbol.name]));
}

/** Wording may improve at any time, and so may the file that a type lives in. */
function print(symbol) {
  return statementsOf(symbol)
    .map((node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()))
    .join('\n')
    .replace(/^(?:export )?(?:declare )?/gm, '')
    .replace(/import\(["']\.[^)]*\)\./g, '')
    .replace(/^ *readonly (?:cause|fix|describe|defaultText|group|placeholder): ["'`].*\n/gm, '')
    .replace(/\{\n *(readonly exitCode: \d+;)\n *\}/g, '{ $1 }')
    .replace(/\{\n *(readonly exitCode: \d+;)\n *(readonly retryable: \w+;)\n *\}/g, '{ $1 $2 }');
}

/** The package's own declarations that `symbols` lead to without being among them. */
function reachedFrom(symbols, folder) {
  const prefix = `${folder.replaceAll(sep, '/')}/dist/`;
  const isOwn = (path) => path.startsWith(prefix) && !path.endsWith(`${modelsModule}.d.ts`);
  const seen = new Set(symbols);
  const visit = (node) => {
    const named = ts.isIdentifier(node) && checker.getSymbolAtLocation(node);
    const target = named && resolve(named);
    if (target && statementsOf(target).some(({ parent }) => isOwn(parent.fileName))) seen.add(target);
    ts.forEachChild(node, visit);
  };
  for (const symbol of seen) statementsOf(symbol).forEach(visit);
  return [...seen].slice(symbols.length);
}

function section(title, named) {
  const declarations = named
    .toSorted(([, first], [, second]) => first.localeCompare(second, 'en'))
    .map(([symbol, name]) => `${name === symbol.name ? '' : `// Exported as ${name}\n`}${print(symbol)}`);
  return named.length > 0 ? [`## ${title}`, `\`\`\`ts\n${declarations.join('\n\n')}\n\`\`\``] : [];
}

/** For a subpath that is a part of the main entry, whose section has the declarations. */
function namesSection(title, names) {
  return [
    `## ${title}`,
    names
      .toSorted()
      .map((name) => `- \`${name}\``)
      .join('\n'),
  ];
}

function reportOf({ folder, manifest, entries }) {
  const exported = entries.map(exportsOf);
  const reached = reachedFrom([...new Set(exported.flatMap((names) => [...names.keys()]))], folder);
  return [
    `# The API of ${manifest.name}`,
    'Made by `npm run api`. A line that goes or changes here can break a program that embeds this package.',
    ...entries.flatMap(({ specifier }, index) =>
      index > 0 && [...exported[index].keys()].every((symbol) => exported[0].has(symbol))
        ? namesSection(`\`${specifier}\``, [...exported[index].values()])
        : section(`\`${specifier}\``, [...exported[index]]),
    ),
    ...section(
      'Not exported, but part of the types above',
      reached.map((symbol) => [symbol, symbol.name]),
    ),
  ].join('\n\n');
}

writeOrCheck(
  Object.fromEntries(packages.map((each) => [`api/${each.name}.md`, `${reportOf(each)}\n`])),
  'npm run api',
);
