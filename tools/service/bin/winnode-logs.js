#!/usr/bin/env node
import { runTool } from '@winnode/core/cli';
import { tool } from '../dist/command.js';

await runTool(tool, 'logs');
