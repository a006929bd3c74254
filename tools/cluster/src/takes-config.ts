import { coreError, withoutUndefined, type TextSource } from '@winnode/core';
import { configFlag, explainMissingFleet, type Command } from '@winnode/core/cli';

type Arguments = Readonly<Record<string, unknown>>;

interface ConfigUse {
  /** For each further argument, the field of winnode.yaml that it may come from. */
  fields?: Readonly<Record<string, 'payload' | 'kubernetesVersion' | 'mirror' | 'nodeApiServer'>>;
  /** Whether the command will open the cluster with these arguments. The default is always. */
  needsCluster?: (args: Arguments) => boolean;
}

const pathOf = (source: TextSource | undefined): string | undefined =>
  source && 'path' in source ? source.path : undefined;

async function fillFromConfig(
  path: string,
  given: Arguments,
  { fields = {}, needsCluster = () => true }: ConfigUse,
): Promise<Arguments> {
  const { readConfig } = await import('@winnode/fleet').catch(explainMissingFleet);
  const config = await readConfig({ path });
  const extraCas = (config.extraCas ?? []).flatMap((source) => pathOf(source) ?? []);
  const args = {
    kubeconfig: pathOf(config.kubeconfig),
    context: config.context,
    ...Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, config[field]])),
    ...withoutUndefined(given),
    extraCa: [...extraCas, ...((given.extraCa as string[] | undefined) ?? [])],
  };
  // The default kubeconfig may well be for another cluster than the join line.
  if (config.join && args.kubeconfig === undefined && needsCluster(args)) {
    throw coreError('BAD_INPUT', `The config ${path} has a join line, but this command needs a kubeconfig.`, {
      hint: 'Give one with --kubeconfig.',
    });
  }
  return args;
}

/** Gives a command -c. The config then supplies the values of `clusterFlags` that were not given. */
export function takesConfig(command: Command, use: ConfigUse = {}): Command {
  return {
    ...command,
    flags: { ...command.flags, config: configFlag },
    async run(args, context) {
      const { config } = args;
      return command.run(
        typeof config === 'string' ? await fillFromConfig(config, args, use) : args,
        context,
      );
    },
  };
}
