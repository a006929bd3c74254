// Our public types are models of @kubernetes/client-node, a package larger than all the rest of an install. Smaller
// types of our own would break callers that read other fields, so the declarations take a copy of the models they use.
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { root } from './workspace.js';

export const modelsModule = 'kubernetes-models';

const specifier = '@kubernetes/client-node/dist/gen/models/all.js';
const read = (path) => readFileSync(join(root, 'node_modules/@kubernetes/client-node', path), 'utf8');

/** The named models and all that they lead to, as interfaces. */
function declare(names) {
  const wanted = new Set(names);
  const interfaces = [];
  for (const name of wanted) {
    const text = read(`dist/gen/models/${name}.d.ts`);
    for (const [, other] of text.matchAll(/ from '\.\.\/models\/(\w+)\.js'/g)) wanted.add(other);
    const fields = text.slice(text.indexOf('export declare class'), text.indexOf('    static readonly'));
    interfaces.push(`${fields.replace('declare class', 'interface')}}`);
  }
  return [
    `/*\nThe models of @kubernetes/client-node, changed from classes to interfaces. Their licence:\n\n${read('LICENSE')}*/`,
    'type IntOrString = number | string;',
    'type V1MicroTime = Date;',
    ...interfaces,
    'export {};\n',
  ].join('\n');
}

/** A declaration file, and beside it the models that it imports, if any. */
export function withKubernetesModels(declaration) {
  const { owner, file, text } = declaration;
  const line = text.split('\n').find((each) => each.includes(specifier));
  if (!line) return [declaration];
  return [
    { owner, file, text: text.replace(specifier, `./${modelsModule}.js`) },
    { owner, file: join(dirname(file), `${modelsModule}.d.ts`), text: declare(line.match(/\bV1\w+/g)) },
  ];
}
