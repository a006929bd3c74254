import { coreError, type WinnodeError } from '@winnode/core';
import { flagName } from '@winnode/core/cli';
import type { Arguments } from './flags.js';

type Name = keyof Arguments;

export type FormName = 'delete' | 'ignition' | 'certificate' | 'discovery' | 'token' | 'secret' | 'cluster';

interface Form {
  name: FormName;
  /** Any one of these chooses the form. */
  chosenBy: Name[];
  needs: Name[];
  takes: Name[];
}

const forms: readonly Form[] = [
  {
    name: 'delete',
    chosenBy: ['deleteToken'],
    needs: [],
    takes: ['kubeconfig', 'context', 'nodeName', 'tokenId'],
  },
  { name: 'ignition', chosenBy: ['ignition'], needs: [], takes: ['ca', 'nodeName'] },
  { name: 'certificate', chosenBy: ['caKey'], needs: ['server', 'ca', 'nodeName'], takes: ['ttl'] },
  { name: 'discovery', chosenBy: ['caHash'], needs: ['tokenFile'], takes: ['server', 'nodeName'] },
  {
    name: 'token',
    chosenBy: ['tokenFile', 'server', 'ca'],
    needs: ['server', 'ca', 'tokenFile'],
    takes: ['nodeName'],
  },
  { name: 'secret', chosenBy: ['secret'], needs: [], takes: ['kubeconfig', 'context', 'nodeName'] },
  { name: 'cluster', chosenBy: ['kubeconfig', 'context', 'nodeName'], needs: [], takes: ['ttl'] },
];

const usageOfForms = `winnode kubeconfig --server URL (--ca FILE | --ca-hash sha256:HEX) --token-file FILE
winnode kubeconfig --token-file FILE_WITH_A_JOIN_LINE
winnode kubeconfig --server URL --ca FILE --ca-key FILE --node-name NAME
winnode kubeconfig --kubeconfig FILE [--node-name NAME | --secret NAMESPACE/NAME]
winnode kubeconfig --ignition FILE|URL [--ca FILE]`;

const spelled = (name: Name): string => `--${flagName(name)}`;

function accepts({ chosenBy, needs, takes }: Form, name: Name): boolean {
  return [...chosenBy, ...needs, ...takes].includes(name);
}

function misuse(message: string): WinnodeError {
  return coreError('USAGE', message, { hint: `Use one of:\n${usageOfForms}` });
}

/** Typed flags decide. A variable that is set for other commands, such as WINNODE_KUBECONFIG, is no conflict. */
export function chooseForm(
  args: Arguments,
  argv: readonly string[],
  hasKubeconfigVariable: boolean,
): FormName {
  const isSet = (name: Name): boolean =>
    [args[name]].flat().some((value) => value !== undefined && value !== false);
  const isTyped = (name: Name): boolean =>
    isSet(name) && argv.some((word) => word.split('=')[0] === spelled(name));
  const typed = (Object.keys(args) as Name[]).filter(
    (name) => isTyped(name) && forms.some((form) => accepts(form, name)),
  );
  const possible = forms.filter(({ chosenBy }) => chosenBy.some(isSet));
  const form =
    possible.find((each) => typed.every((name) => accepts(each, name))) ??
    possible.find(({ chosenBy }) =>
      chosenBy.some((name) => isTyped(name) && name !== 'server' && name !== 'ca'),
    ) ??
    possible[0];
  if (!form) {
    if (hasKubeconfigVariable) return 'cluster';
    throw misuse('Say what to make the kubeconfig from.');
  }

  const chosenBy = spelled(form.chosenBy.find(isSet) as Name);
  const stray = typed.find((name) => !accepts(form, name));
  if (stray) throw misuse(`${spelled(stray)} does not go with ${chosenBy}.`);
  // The file may hold a whole join line.
  if (form.name === 'token' && isSet('tokenFile') && !isSet('ca')) return 'discovery';
  const missing = form.needs.filter((name) => !isSet(name));
  if (missing.length > 0) throw misuse(`${chosenBy} also needs ${missing.map(spelled).join(' and ')}.`);
  return form.name;
}
