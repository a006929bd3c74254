// The node's programs, configs and folders.
import {
  applyTransfer,
  commitFiles,
  describeTransferPlan,
  discardPrevious,
  hasTransferWork,
  inspectFiles,
  planTransfer,
  restoreFiles,
  stageFiles,
  type FilesState,
  type PlannedFile,
  type PlannedFolder,
  type TransferPlan,
} from '@winnode/transfer';
import { has, toDo, type Step, type StepChange, type Work } from '../engine/step.js';
import type { Io } from '../session/io.js';
import type { WantedNode } from '../survey/want.js';
import { describeDownload, hostDownloadsOf } from './downloads.js';
import { earlierHashes } from './earlier-release.js';
import { diffFiles } from './file-diffs.js';
import { readersOf, releaseFiles, runnersOf, writtenPaths } from './readers.js';
import { differsOnlyInTaints } from './registration.js';
import { importCas, trust } from './trust.js';

const nothing: TransferPlan = { files: [], folders: [], leftovers: [] };
const fileWords = {
  missing: { action: 'create', reason: 'is missing' },
  differs: { action: 'replace', reason: 'has changed' },
  exposed: { action: 'protect', reason: 'has looser permissions' },
};

function transferOf({ wantedFiles, spec }: WantedNode, state: FilesState): TransferPlan {
  return planTransfer({ files: wantedFiles, folders: spec.folders }, state);
}

/** The kubelet writes its own kubeconfig, but a move to another API address keeps the previous one too. */
function allPaths({ spec }: WantedNode): string[] {
  return [...spec.files.map(({ path }) => path), spec.paths.kubeconfig];
}

function folderChanges(folder: PlannedFolder): StepChange[] {
  const { path, problems } = folder;
  return describeTransferPlan({ ...nothing, folders: [folder] }).map((text) => ({
    action: problems.includes('missing') ? 'create-folder' : 'protect-folder',
    subject: path,
    text,
    reason: `folder ${path} is wrong: ${problems.join(', ')}`,
  }));
}

function fileChanges(want: WantedNode, file: PlannedFile, found: FilesState): StepChange[] {
  const { path, state } = file;
  if (state === 'same') return [];
  const { reason, ...words } = fileWords[state];
  const onHost = found.files.find((each) => each.path === path);
  const earlier = earlierHashes(want)[path];
  const canWait = state === 'differs' && earlier !== undefined && onHost?.sha256 === earlier;
  const action =
    canWait || (state === 'differs' && differsOnlyInTaints(want, path, onHost?.text))
      ? 'amend'
      : words.action;
  // Kubernetes asks for a drain before a node gets another kubelet.
  const disrupts = state !== 'exposed' && runnersOf(want, [path]).includes('kubelet');
  const line = describeTransferPlan({ ...nothing, files: [file] }).join('') + describeDownload(want, file);
  const text = canWait ? `${line}, which takes effect at the next reboot` : line;
  return [{ action, subject: path, text, reason: `${path} ${reason}`, ...(disrupts && { disrupts }) }];
}

function swappedEarlier(state: FilesState): string[] {
  return state.files.filter(({ previous }) => previous).map(({ path }) => path);
}

/** If services were part of it, the Node's Ready may be from before it, and its rollback would restart them. */
function unfinishedChange(want: WantedNode, state: FilesState): StepChange[] {
  const swapped = swappedEarlier(state);
  if (swapped.length === 0) return [];
  const { record, previousRecord = record } = want.state;
  const interrupts =
    readersOf(want, swapped).length > 0 ||
    swapped.includes(want.spec.paths.kubeconfig) ||
    JSON.stringify(record?.services) !== JSON.stringify(previousRecord?.services);
  // A rollback would put other programs under its pods, so a node that was uncordoned by hand is drained again.
  const disrupts = runnersOf(want, swapped).length > 0 || readersOf(want, swapped).includes('containerd');
  return [
    {
      ...toDo('finish', want.nodeName, 'finish an interrupted upgrade'),
      ...(interrupts && { interrupts }),
      ...(disrupts && { disrupts }),
    },
  ];
}

async function trustBeforeDownload(io: Io, work: Work<FilesState>, { folders }: TransferPlan): Promise<void> {
  const { want, all, course } = work;
  const state = work.stateOf(trust);
  if (!state || !want.downloads?.length || course.hasCas || !has(all, 'trust', 'import')) return;
  // The record of imported CAs needs a protected folder. One that others could write is secured only with its files.
  if (folders.some(({ problems }) => problems.some((problem) => problem !== 'missing'))) return;
  await applyTransfer(io.host, { folders: want.spec.folders }, { ...nothing, folders }, io.options);
  await importCas(io, { ...work, state });
  course.hasCas = true;
}

export const files: Step<FilesState> = {
  id: 'files',

  inspect({ host, options }, want) {
    const { files, folders } = want.spec;
    const readText = files
      .filter(({ source, secret }) => 'content' in source && !secret)
      .map(({ path }) => path);
    return inspectFiles(
      host,
      { files: allPaths(want).map((path) => ({ path })), folders, readText },
      options,
    );
  },

  plan(want, state) {
    const plan = transferOf(want, state);
    return [
      ...plan.folders.flatMap(folderChanges),
      ...plan.files.flatMap((file) => fileChanges(want, file, state)),
      ...unfinishedChange(want, state),
    ];
  },

  report(want, state) {
    const plan = transferOf(want, state);
    return { files: plan, diffs: diffFiles(want.spec.files, state, plan) };
  },

  async stage(io, work) {
    const { want, state, course } = work;
    const plan = transferOf(want, state);
    if (!course.revertible || !hasTransferWork(plan)) return;
    await trustBeforeDownload(io, work, plan);
    const options = {
      ...io.options,
      cache: io.session.cache,
      hostDownloads: hostDownloadsOf(io, want),
      step: 'stage files',
    };
    await io.step(options.step, () => stageFiles(io.host, want.spec, plan, options));
  },

  async apply(io, work) {
    const { want, state, changes, course } = work;
    const plan = transferOf(want, state);
    if (!hasTransferWork(plan)) return;
    await trustBeforeDownload(io, work, plan);
    await releaseFiles(io, want, writtenPaths(changes));
    const options = {
      ...io.options,
      cache: io.session.cache,
      hostDownloads: hostDownloadsOf(io, want),
      step: course.revertible ? 'swap files' : 'copy files',
    };
    await io.step(options.step, () =>
      course.revertible
        ? commitFiles(io.host, want.spec, plan, { ...options, keepPrevious: true })
        : applyTransfer(io.host, want.spec, plan, options),
    );
  },

  async finish({ host, options }, { want, all, changes, course }) {
    const keptCopies =
      course.revertible && all.some(({ step }) => step === 'files' || step === 'credentials');
    if (keptCopies || changes.some(({ action }) => action === 'finish'))
      await discardPrevious(host, allPaths(want), options);
  },

  async undo(io, { want, state, changes }) {
    // An interrupted run may have swapped files that are right by this run's plan.
    await releaseFiles(io, want, [...writtenPaths(changes), ...swappedEarlier(state)]);
    await restoreFiles(io.host, allPaths(want), io.options);
  },

  commands(spec, shell) {
    const topFolders = new Set(spec.files.map(({ path }) => path.split('\\', 2).join('\\')));
    const copy = (folder: string, index: number): string =>
      shell.onHost(
        'transfer',
        shell.copyOf(folder),
        '--to',
        folder,
        '--private',
        ...(index === 0 ? ['--folders', shell.folderList] : []),
      );
    return { now: [...topFolders].map(copy) };
  },
};
