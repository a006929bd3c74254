import { isWinnodeError, type HostFacts } from '@winnode/core';
import { checkNodeName } from '@winnode/node';
import { error, ok, unchecked, type Check, type Finding, type PreflightInput } from './check.js';

type Input = PreflightInput & { nodeName: string };

const sameName = (one: string, other: string): boolean => one.toLowerCase() === other.toLowerCase();

/** Windows refuses a rename that changes only the letter case. */
function futureHostName({ hostName }: HostFacts, newHostName = hostName): string {
  return sameName(newHostName, hostName) ? hostName : newHostName;
}

function shapeProblem({ nodeName }: Input): Finding | undefined {
  try {
    checkNodeName(nodeName);
  } catch (problem) {
    if (!isWinnodeError(problem)) throw problem;
    return error(problem.message, `Choose one with --node-name. ${problem.hint}`);
  }
  // The kubelet copies its name into the label kubernetes.io/hostname.
  if (nodeName.length > 63)
    return error(`${nodeName} is longer than 63 characters.`, 'Choose a shorter one with --node-name.');
  return undefined;
}

function isOthers({ node, facts }: Input): boolean {
  return Boolean(node?.systemUuid && facts && !sameName(node.systemUuid, facts.systemUuid));
}

function ownerProblem(input: Input): Finding | undefined {
  const { nodeName, node, replace } = input;
  const another = 'Choose another name with --hostname or --node-name';
  if (node?.managedByWmco)
    return error(
      `WMCO manages Node ${nodeName}, so winnode leaves it alone.`,
      'Let WMCO deconfigure it first.',
    );
  if (node?.operatingSystem && node.operatingSystem !== 'windows')
    return error(`Node ${nodeName} exists and runs ${node.operatingSystem}.`, `${another}.`);
  if (replace || !isOthers(input)) return undefined;
  return error(
    `Node ${nodeName} belongs to another machine, whose UUID is ${node?.systemUuid}.`,
    `${another}, or pass --replace if this VM is its rebuild.`,
  );
}

/** hybrid-overlay-node knows its own Node by the machineID, which on Windows is the host's name. */
function twinProblem({ nodeName, neighbours, facts, newHostName }: Input): Finding | undefined {
  const hostName = facts && futureHostName(facts, newHostName);
  const twin = neighbours?.overlayNodes?.find(
    ({ name, machineId }) => hostName && name !== nodeName && sameName(machineId, hostName),
  );
  return (
    twin &&
    error(
      `The host of Node ${twin.name} is named ${hostName} too, so each would break the other's pod network.`,
      'Rename this host with --hostname, or delete that Node if its machine is gone.',
    )
  );
}

/** Once a Node is initialised, its cloud goes by the providerID and the name no longer matters. */
function cloudProblem(input: Input): Finding | undefined {
  const { nodeName, node, cloud, facts, newHostName } = input;
  if (node && !node.awaitsCloud && !isOthers(input)) return undefined;
  const first = node?.awaitsCloud && !isOthers(input) ? ' Run winnode reset first.' : '';
  if (cloud === 'aws' && !/^ip?-/.test(nodeName)) {
    return error(
      `AWS finds a Node by its instance's private DNS name or id, and ${nodeName} is neither.`,
      `Leave out --node-name, and winnode finds that name.${first}`,
    );
  }
  if (cloud !== 'vsphere' || !facts) return undefined;
  const { dnsSuffix, addresses } = facts;
  const guestName = [futureHostName(facts, newHostName), dnsSuffix].filter(Boolean).join('.');
  if (nodeName === guestName || addresses.includes(nodeName)) return undefined;
  const fix =
    !sameName(nodeName, guestName) && guestName === guestName.toLowerCase()
      ? 'Leave out --node-name, or rename the host with --hostname.'
      : dnsSuffix === dnsSuffix.toLowerCase()
        ? 'Give the host a new name in lower case with --hostname. It must differ in more than its case.'
        : "Set the host's primary DNS suffix in lower case.";
  return error(
    `vSphere knows this VM as ${guestName}, letter case included, so it would never initialise a Node ${nodeName}.`,
    fix + first,
  );
}

function verdict(input: Input): Finding | undefined {
  const { nodeName, node, facts, neighbours } = input;
  if (!node && neighbours && !neighbours.overlayNodes)
    return unchecked("this credential may not list Nodes, to see that no other has this host's name");
  if (!node) return ok(`${nodeName} is a valid name.`);
  if (!facts) return undefined;
  if (!node.systemUuid) return ok(`Node ${nodeName} exists, and names no machine.`);
  if (isOthers(input)) return ok(`Node ${nodeName} is another machine's, and will be replaced.`);
  return ok(`Node ${nodeName} is this host's.`);
}

export const nodeNameCheck: Check = {
  name: 'node-name',
  summary: "The node's name is valid, belongs to no other machine, and is one that its cloud can find",
  run({ nodeName, ...rest }) {
    if (nodeName === undefined) return undefined;
    const input = { ...rest, nodeName };
    return (
      shapeProblem(input) ??
      ownerProblem(input) ??
      twinProblem(input) ??
      cloudProblem(input) ??
      verdict(input)
    );
  },
};
