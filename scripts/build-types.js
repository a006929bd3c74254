// Writes the type declarations of each package, and of the root package's libraries, to dist/types.
import { dirname, join, relative, sep } from 'node:path';
import ts from 'typescript';
import { withKubernetesModels } from './kubernetes-models.js';
import { libraries, packages, root, sourceBySpecifier, syncFolder } from './workspace.js';

const tools = join(root, 'tools');

/** Declarations by the path of their source. `npm run typecheck` judges the source, so this does not. */
function emitDeclarations() {
  const { config } = ts.readConfigFile(join(root, 'tsconfig.base.json'), ts.sys.readFile);
  const program = ts.createProgram([...Object.values(sourceBySpecifier), join(root, 'text-modules.d.ts')], {
    ...ts.convertCompilerOptionsFromJson(config.compilerOptions, root).options,
    paths: Object.fromEntries(Object.entries(sourceBySpecifier).map(([name, source]) => [name, [source]])),
    noEmit: false,
    noCheck: true,
    declaration: true,
    emitDeclarationOnly: true,
  });
  const declarations = new Map();
  const add = (source) => {
    if (declarations.has(source)) return;
    const { diagnostics } = program.emit(program.getSourceFile(source), (_, text) =>
      declarations.set(source, text),
    );
    if (diagnostics.length > 0) throw new Error(ts.formatDiagnostics(diagnostics, ts.createCompilerHost({})));
    // Only what an entry's types lead to is shipped.
    for (const { fileName } of ts.preProcessFile(declarations.get(source)).importedFiles)
      if (fileName.startsWith('.')) add(join(dirname(source), fileName.replace(/\.js$/, '.ts')));
  };
  Object.values(sourceBySpecifier).forEach(add);
  return [...declarations].map(([source, text]) => ({ ...placeOf(source), text }));
}

function placeOf(source) {
  const [owner, , ...rest] = relative(tools, source).split(sep);
  return { owner, file: join(...rest).replace(/\.ts$/, '.d.ts') };
}

/** The root package has no @winnode/* beside it. */
function withRelativeImports({ owner, file, text }) {
  return text.replace(/(?<=from ['"]|import\(['"])@winnode\/[\w/-]+/g, (specifier) => {
    const target = placeOf(sourceBySpecifier[specifier]);
    const path = relative(dirname(join(owner, file)), join(target.owner, target.file));
    return `./${path.replaceAll(sep, '/').replace(/\.d\.ts$/, '.js')}`;
  });
}

const declarations = emitDeclarations().flatMap(withKubernetesModels);
for (const { name, folder } of packages) {
  const types = join(folder, 'dist', 'types');
  const own = declarations.filter(({ owner }) => owner === name);
  syncFolder(types, new Map(own.map(({ file, text }) => [join(types, file), text])));
}
const rootTypes = join(root, 'dist', 'types');
const offered = declarations.filter(({ owner }) => libraries.some(({ name }) => name === owner));
syncFolder(
  rootTypes,
  new Map(offered.map((each) => [join(rootTypes, each.owner, each.file), withRelativeImports(each)])),
);
