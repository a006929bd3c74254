import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { root } from '../support/winnode.js';
import { compile } from './scratch.js';

const models = {
  KubeNode: 'V1Node',
  KubePod: 'V1Pod',
  KubeSecret: 'V1Secret',
  KubeConfigMap: 'V1ConfigMap',
  KubeLease: 'V1Lease',
  KubeCsr: 'V1CertificateSigningRequest',
};

test("the built types fit @kubernetes/client-node's own in every field", async () => {
  const project = mkdtempSync(join(tmpdir(), 'winnode-types-'));
  try {
    writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
    for (const file of ['types.d.ts', 'kubernetes-models.d.ts'])
      cpSync(join(root, 'dist/types/cluster', file), join(project, file));
    mkdirSync(join(project, 'node_modules'));
    for (const scope of ['@kubernetes', '@types'])
      symlinkSync(join(root, 'node_modules', scope), join(project, 'node_modules', scope));
    // An optional field that one side lacks would fit all the same, so each is made required.
    const checks = Object.entries(models).map(
      ([ours, theirs]) => `
        export const to${theirs} = (it: Whole<own.${ours}>): Whole<own.Wire<k8s.${theirs}>> => it;
        export const from${theirs} = (it: Whole<own.Wire<k8s.${theirs}>>): Whole<own.${ours}> => it;
        export const plain${theirs} = (it: own.Wire<k8s.${theirs}>): own.${ours} => it;`,
    );
    const source = `
      import type * as k8s from '@kubernetes/client-node/dist/gen/models/all.js';
      import type * as own from './types.js';
      type Whole<It> = It extends object ? { [Key in keyof It]-?: Whole<It[Key]> } : It;
      ${checks.join('')}
      export const keys = (pod: own.KubePod) => pod.spec?.tolerations?.map(({ key }) => key);
      // @ts-expect-error The declarations are real ones, not any.
      export const wrong = (node: own.KubeNode) => node.spec?.noSuchField;`;
    expect(await compile(project, source)).toBe('');
  } finally {
    rmSync(project, { recursive: true });
  }
});
