// Where the makers publish each program, and its checksum.
import { coreError, parseHttpUrl } from '@winnode/core';
import coerce from 'semver/functions/coerce.js';
import type { PayloadLock } from '../lock-file.js';
import { normalizeContainerdVersion, normalizeKubernetesVersion, versionShape } from '../versions.js';
import type { OptionalPart } from './parts.js';

export interface Release {
  /** Its key among a lock's components. */
  component: string;
  version: string;
  url: string;
  checksumUrl: string;
  /** Plain names. The download is the one program itself, or an archive that holds them at any depth. */
  programs: readonly string[];
  isArchive: boolean;
}

export interface ReleaseChoice {
  kubernetes: string;
  containerd: string;
  parts: readonly OptionalPart[];
}

// kube-log-runner rotates logs only from this minor version on, and runs beside a kubelet of any.
const rotatingLogRunner = 'v1.34.3';
const exporterVersion = '0.31.3';
const cniPluginsVersion = 'v1.8.0';
const flannelVersion = 'v0.28.9';

const minorOf = (kubernetes: string): number => Number(coerce(kubernetes)?.minor);

/** A release of the long-term line that containerd lists for this Kubernetes. */
export function defaultContainerdVersion(kubernetes: string): string {
  return minorOf(kubernetes) <= 35 ? '1.7.34' : '2.3.6';
}

/** Drops what a distribution adds, as in v1.33.4+k3s1 or v1.33.4-eks-1a2b, since upstream has no such release. */
export function upstreamVersion(kubernetes: string): string {
  return /^v[\d.]+(?:-(?:alpha|beta|rc)\.\d+)?/.exec(kubernetes)?.[0] ?? kubernetes;
}

function fromKubernetes(component: string, version: string, program: string): Release {
  const url = `https://dl.k8s.io/release/${version}/bin/windows/amd64/${program}`;
  return { component, version, url, checksumUrl: `${url}.sha256`, programs: [program], isArchive: false };
}

function onGitHub(repository: string, version: string, file: string): string {
  return `https://github.com/${repository}/releases/download/v${version.replace(/^v/, '')}/${file}`;
}

function containerd(version: string): Release {
  const url = onGitHub('containerd/containerd', version, `containerd-${version}-windows-amd64.tar.gz`);
  const programs = ['containerd.exe', 'containerd-shim-runhcs-v1.exe', 'ctr.exe'];
  return {
    component: 'containerd',
    version,
    url,
    checksumUrl: `${url}.sha256sum`,
    programs,
    isArchive: true,
  };
}

function windowsExporter(version: string): Release {
  const repository = 'prometheus-community/windows_exporter';
  return {
    component: 'windows_exporter',
    version,
    url: onGitHub(repository, version, `windows_exporter-${version}-amd64.exe`),
    checksumUrl: onGitHub(repository, version, 'sha256sums.txt'),
    programs: ['windows_exporter.exe'],
    isArchive: false,
  };
}

function cniPlugins(version: string): Release {
  const url = onGitHub('containernetworking/plugins', version, `cni-plugins-windows-amd64-${version}.tgz`);
  const programs = ['host-local.exe', 'win-bridge.exe', 'win-overlay.exe'];
  return { component: 'cni-plugins', version, url, checksumUrl: `${url}.sha256`, programs, isArchive: true };
}

/** Its release has no checksum file, so the hash is the one that GitHub took at the upload. */
function flannel(version: string): Release {
  return {
    component: 'flannel',
    version,
    url: onGitHub('flannel-io/flannel', version, `flannel-${version}-windows-amd64.tar.gz`),
    checksumUrl: `https://api.github.com/repos/flannel-io/flannel/releases/tags/${version}`,
    programs: ['flanneld.exe'],
    isArchive: true,
  };
}

export function releasesFor(choice: ReleaseChoice): Release[] {
  const { kubernetes } = choice;
  const logRunner = minorOf(kubernetes) < minorOf(rotatingLogRunner) ? rotatingLogRunner : kubernetes;
  const optional: Record<OptionalPart, Release> = {
    windows_exporter: windowsExporter(exporterVersion),
    'kube-proxy': fromKubernetes('kube-proxy', kubernetes, 'kube-proxy.exe'),
    'cni-plugins': cniPlugins(cniPluginsVersion),
    flannel: flannel(flannelVersion),
  };
  return [
    fromKubernetes('kubernetes', kubernetes, 'kubelet.exe'),
    fromKubernetes('kube-log-runner', logRunner, 'kube-log-runner.exe'),
    containerd(choice.containerd),
    ...choice.parts.map((part) => optional[part]),
  ];
}

/** Those that a lock's versions name. A lock for files gathered by hand gives one for all of Kubernetes' programs. */
export function releasesOfLock(components: PayloadLock['components']): Release[] {
  const ofKubernetes =
    (component: string, program: string) =>
    (version: string): Release =>
      fromKubernetes(component, upstreamVersion(normalizeKubernetesVersion(version)), program);
  const makers: Record<string, (version: string) => Release> = {
    kubernetes: ofKubernetes('kubernetes', 'kubelet.exe'),
    'kube-log-runner': ofKubernetes('kube-log-runner', 'kube-log-runner.exe'),
    'kube-proxy': ofKubernetes('kube-proxy', 'kube-proxy.exe'),
    containerd: (version) => containerd(normalizeContainerdVersion(version)),
    windows_exporter: windowsExporter,
    'cni-plugins': cniPlugins,
    flannel,
  };
  return Object.entries(makers).flatMap(([component, releaseOf]) => {
    const version = components[component] ?? (component.startsWith('kube-') ? components.kubernetes : '');
    return versionShape.test(version) ? [releaseOf(version)] : [];
  });
}

/** A mirror takes the place of the scheme and host. `{host}` in it stands for the maker's host. */
export function throughMirror(url: string, mirror: string | undefined): URL {
  const original = new URL(url);
  if (mirror === undefined) return original;
  const base = parseHttpUrl(mirror.replaceAll('{host}', original.host), 'The mirror');
  if (base.search || base.hash) throw coreError('BAD_INPUT', "The mirror's address cannot have a ? or #.");
  return new URL(`${base.href.replace(/\/+$/, '')}${original.pathname}`);
}
