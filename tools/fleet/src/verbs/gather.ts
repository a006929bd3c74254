import {
  count,
  isCredentialFile,
  isWinnodeError,
  messageOf,
  resumeAfterDrop,
  secretsInConfig,
  secretsOfVariable,
  throwIfAborted,
} from '@winnode/core';
import { gather as writeBundle, type GatherHost } from '@winnode/gather';
import { nodeLayout, type NodeLayout } from '@winnode/render';
import { forEachHost, impatientLogin } from '../hosts/each-host.js';
import type { GatherResult } from '../results.js';
import { ioOf, type Io, type Session, type LocalInput, type NodeSession } from '../session/io.js';
import type { InputReader } from '../session/local-input.js';
import { openNodeSession } from '../session/node-session.js';
import { inspectIdentity, type Identity } from '../survey/found.js';
import { guessName } from '../survey/name.js';
import { readStatus } from './status.js';
import { layout } from '../survey/layout.js';

type Collected = Pick<GatherHost, 'serviceNames' | 'files' | 'logFolders'>;
type Found = Pick<GatherHost, 'host' | 'hostProblem' | 'causes' | 'furtherCauses' | 'extra'> &
  Partial<Collected>;

function whatToCollect({ services, configFiles: files, logFolders }: NodeLayout): Collected {
  return { serviceNames: services.map(({ name }) => name), files, logFolders };
}

/** Without the optional parts that the node was never given, whose logs and configs are not missing. */
function partsOfNode({ state: { record, placedFiles = [] }, services }: Identity): Collected {
  const all = nodeLayout(record?.profile, record?.network);
  if (!record) return whatToCollect(all);
  const own = [...record.services, ...services].map(({ name }) => name);
  const isWritten = (folder: string): boolean => {
    const writers = all.services.filter(({ logFile }) => logFile.startsWith(`${folder}\\`));
    return writers.length === 0 || writers.some(({ name }) => own.includes(name));
  };
  return whatToCollect({
    ...all,
    configFiles: all.configFiles.filter((path) => placedFiles.includes(path) || !all.files.includes(path)),
    logFolders: all.logFolders.filter(isWritten),
  });
}

/** The bundle finds the symptoms, a cordon and a pending reboot by itself. */
function causesIn({ status, findings }: Awaited<ReturnType<typeof readStatus>>): Found {
  const ofCordon = status.plan?.changes.find(({ step }) => step === 'cordon')?.reason;
  return {
    causes: findings ? findings.faults.filter((reason) => reason !== ofCordon) : status.reasons,
    furtherCauses: findings && [...findings.network, ...findings.differences],
    extra: { status },
  };
}

/** Without the cluster, the host can still give its node's name. */
async function describeHost(io: Io, session: NodeSession | undefined): Promise<Found> {
  try {
    const [identity, status] = await resumeAfterDrop(io.host, io.options, () =>
      Promise.all([inspectIdentity(io).identity, session && readStatus(io, session)]),
    );
    io.run.nodeName ??= guessName(io, identity);
    return { ...partsOfNode(identity), ...(status && causesIn(status)) };
  } catch (error) {
    return { causes: [`The host's state could not be read: ${messageOf(error)}`] };
  }
}

/** Gives the reason in place of an error, as a broken cluster is one thing that a bundle is for. */
async function readCluster(
  session: Session,
  input: InputReader,
): Promise<{ nodeSession?: NodeSession; problem?: string }> {
  try {
    return { nodeSession: await openNodeSession(session, input, { payload: false }) };
  } catch (error) {
    session.clusterIsGone ||= isWinnodeError(error, 'API_UNREACHABLE');
    return { problem: messageOf(error) };
  }
}

/** A host may have lost or changed these since it logged them. */
function knownSecrets({ joinToken }: Session, { settings }: LocalInput, session?: NodeSession): string[] {
  const info = session?.info;
  const logins = [settings.pullSecret, info?.pullSecret].flatMap((credentials) =>
    Object.values(credentials ?? {}),
  );
  const configs = [
    ...logins.map((auth) => JSON.stringify({ auth })),
    settings.cloudKubeconfig,
    info?.cloudConfig,
  ];
  const proxies = [settings.proxy, info?.proxy].flatMap((proxy) => [proxy?.httpProxy, proxy?.httpsProxy]);
  return [
    ...[joinToken, info?.bootstrapToken].filter((token) => token !== undefined),
    ...configs.flatMap((text = '') => secretsInConfig(text)),
    ...proxies.flatMap((url = '') => secretsOfVariable('HTTPS_PROXY', url)),
  ];
}

export async function gather(session: Session, input: InputReader, output: string): Promise<GatherResult> {
  const { options } = session;
  const { nodeSession, problem } = await readCluster(session, input);
  const found = new Map<string, Found>();
  try {
    const visited = await forEachHost(session, async (run) => {
      await run.connect(impatientLogin);
      const own = nodeSession?.forHost(run);
      const io = ioOf(own ?? session, run);
      found.set(run.entry.target, {
        ...(await io.step('inspect', () => describeHost(io, own))),
        host: run.keepOpen(),
      });
      return { changed: false, summary: 'reached' };
    });
    throwIfAborted(options.signal);

    const hosts = visited.hosts.map(({ target, nodeName, error }): GatherHost => {
      return {
        name: target,
        nodeName,
        hostProblem: error?.message,
        ...whatToCollect(layout),
        secretFiles: layout.files.filter(isCredentialFile),
        ...found.get(target),
      };
    });
    const inputs = new Set(await Promise.all(session.entries.map((entry) => input(entry))));
    const bundle = await writeBundle({
      ...options,
      hosts,
      output,
      cluster: session.clusterIsGone ? undefined : session.cluster,
      clusterProblem: problem,
      secrets: [...inputs].flatMap((each) => knownSecrets(session, each, nodeSession)),
    });

    const results = visited.hosts.map((host, index) => {
      const { causes = [], missing = [] } = bundle.hosts[index] ?? {};
      const summary = `${host.ok ? 'collected' : 'not reached'}, ${count(causes.length, 'likely cause')}`;
      return { ...host, ok: true, error: undefined, summary, causes, missing };
    });
    return { ok: true, changed: false, hosts: results, output: bundle.output, bytes: bundle.bytes };
  } finally {
    await Promise.all([...found.values()].map(async ({ host }) => host?.close()));
  }
}
