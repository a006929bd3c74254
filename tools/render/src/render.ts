import { win32 } from 'node:path';
import type { FileSpec } from '@winnode/core';
import { findPayloadFile, isImageArchive, type PayloadFile } from '@winnode/payload';
import { earlierContainerdHash } from './configs/containerd.js';
import { configFile, type ConfigContext } from './configs/index.js';
import { kubeletConfiguration } from './configs/kubelet.js';
import { podNetwork } from './configs/network.js';
import { nodeProxy } from './configs/proxy.js';
import { registryFiles } from './configs/registries.js';
import { hostRecordFile } from './host-record.js';
import { kubeletMaySet } from './labels.js';
import { logTask } from './log-rotation.js';
import { monitoringLabels } from './monitoring.js';
import { createContext, type RenderInput } from './node-context.js';
import type { NodeSpec } from './node-spec.js';
import { checkPayloadFor, chooseParts } from './parts.js';
import { foldersOf, type Part, type ConfigName } from './profile.js';
import { defineServices } from './services.js';
import { filterKeys, unique } from './values.js';

function fromPayload(path: string, file: PayloadFile): FileSpec {
  return { path, source: { path: file.path, sha256: file.sha256 } };
}

function generateConfigs(parts: Part[], context: ConfigContext): [ConfigName, FileSpec][] {
  return parts
    .flatMap(({ configs = {} }) => Object.entries(configs) as [ConfigName, string][])
    .flatMap(([name, path]): [ConfigName, FileSpec][] => {
      const file = configFile(name, path, context);
      return file ? [[name, file]] : [];
    });
}

/** Everything that a node should have, but its bootstrap kubeconfig. The same input gives the same bytes. */
export function renderNode(input: RenderInput): NodeSpec {
  const warnings = new Set([...input.cluster.warnings, ...(input.settings?.warnings ?? [])]);
  const context = createContext(input, (message) => warnings.add(message));
  const { cluster, payload, profile, settings } = context;
  checkPayloadFor(payload, profile, cluster.network);

  const parts = chooseParts(context);
  const kubelet = kubeletConfiguration(context);
  const servingCsr = kubelet.serverTLSBootstrap === true;
  const labels = { ...context.labels, ...monitoringLabels(context, parts, servingCsr) };
  const proxy = nodeProxy(cluster, { ...settings, nodeIp: context.nodeIp });
  const { network, files: networkFiles } = podNetwork(context, proxy);
  const configs = generateConfigs(parts, { ...context, kubelet });
  const configPaths = Object.fromEntries(configs.map(([name, { path }]) => [name, path]));
  const archives = payload.files.filter(({ name }) => isImageArchive(name));
  const archivePath = ({ name }: PayloadFile): string =>
    win32.join(profile.paths.images, win32.basename(name));
  const files = [
    ...parts
      .flatMap(({ programs }) => programs)
      .map((path) => fromPayload(path, findPayloadFile(payload, win32.basename(path))!)),
    ...configs.map(([, file]) => file),
    ...networkFiles,
    ...registryFiles(context),
    ...archives.map((archive) => fromPayload(archivePath(archive), archive)),
  ];
  const services = defineServices(parts, { ...context, configPaths, proxy });
  const node = { profile: cluster.profile, nodeName: context.nodeName, nodeIp: context.nodeIp, services };

  return {
    ...node,
    apiServer: cluster.apiServer,
    kubeletVersion: context.kubeletVersion,
    folders: foldersOf(profile, parts).map(({ path, access }) => ({ path, access })),
    files: [...files, hostRecordFile({ ...node, files, network: network && cluster.network }, payload)],
    earlierHashes: { [configPaths.containerd!]: earlierContainerdHash(context) },
    labels,
    adminLabels: filterKeys(labels, (key) => !kubeletMaySet(key)),
    taints: context.taints,
    servingCsr,
    warnings: [...warnings],
    trustedCas: unique([...(cluster.trustedCas ?? []), ...(settings.trustedCas ?? [])]),
    images: archives.map((archive) => ({ path: archivePath(archive), sha256: archive.sha256 })),
    sandboxImage: context.sandboxImage,
    proxy,
    network,
    logTask: logTask(configPaths.logRotation!, parts, network, context),
    ...(settings.excludeFromDefender && { excludeFromDefender: true }),
    paths: profile.paths,
  };
}
