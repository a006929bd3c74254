// Every area that the lab stands in for. The .ps1 files of this folder are found by themselves.
import { acls } from './acls.js';
import { certificates } from './certificates.js';
import { cim } from './cim.js';
import { cmd } from './cmd.js';
import { computer } from './computer.js';
import { defender } from './defender.js';
import { events } from './events.js';
import { features } from './features.js';
import { files } from './files.js';
import { findstr } from './findstr.js';
import { firewall } from './firewall.js';
import { hns } from './hns.js';
import { icacls } from './icacls.js';
import { metadata } from './metadata.js';
import { ipconfig } from './ipconfig.js';
import { network } from './network.js';
import { openssh } from './openssh.js';
import { powershell } from './powershell.js';
import { processes } from './processes.js';
import { registry } from './registry.js';
import { sc } from './sc.js';
import { services } from './services.js';
import { tar } from './tar.js';
import { tasks } from './tasks.js';
import type { StandIns } from './types.js';
import { users } from './users.js';

const areas: StandIns[] = [
  acls,
  certificates,
  cim,
  cmd,
  computer,
  defender,
  events,
  features,
  files,
  findstr,
  firewall,
  hns,
  icacls,
  metadata,
  ipconfig,
  network,
  openssh,
  powershell,
  processes,
  registry,
  sc,
  services,
  tar,
  tasks,
  users,
];

export const standIns: Required<StandIns> = {
  handlers: Object.fromEntries(areas.flatMap((area) => Object.entries(area.handlers ?? {}))),
  programs: Object.fromEntries(areas.flatMap((area) => Object.entries(area.programs ?? {}))),
  onInstall: (machine) => areas.forEach((area) => area.onInstall?.(machine)),
  onBoot: (machine) => areas.forEach((area) => area.onBoot?.(machine)),
};
