import type { Command, Tool } from './command.js';

export interface Program {
  tools: readonly Tool[];
  version: string;
  introduction?: string;
  /** A JSON file with what `helpPages` gave at build time. If it is missing, help is laid out when asked for. */
  helpFile?: string;
  /** The folder that holds docs/ and examples/, if they are installed. */
  manualFolder?: string;
  /** There is no `winnode`, but only the `winnode-NAME` bins of these tools. */
  standalone?: boolean;
}

/** A command or a group of commands. The program itself is the group with the empty name. */
export interface Topic {
  name: string;
  summary: string;
  version: string;
  command?: Command;
  /** By their last word. */
  subtopics: Map<string, Topic>;
}

export function topicsOf({ tools, version, introduction = '' }: Program): Topic {
  const root: Topic = { name: '', summary: introduction, version, subtopics: new Map() };
  for (const { commands, groups, version } of tools) {
    for (const command of commands) {
      let topic = root;
      for (const word of command.name.split(' ')) {
        const name = `${topic.name} ${word}`.trim();
        const summary = groups?.[name] ?? command.summary;
        const subtopic = topic.subtopics.get(word) ?? { name, summary, version, subtopics: new Map() };
        topic.subtopics.set(word, subtopic);
        topic = subtopic;
      }
      topic.command = command;
    }
  }
  return root;
}

/** `winnode service`, or `winnode` for the program itself. */
export function commandLineOf({ name }: Topic): string {
  return `winnode ${name}`.trim();
}
