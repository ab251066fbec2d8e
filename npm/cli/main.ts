#!/usr/bin/env node
// The `ocellus` command. Results go to standard output; progress and errors to standard error.
import { messageOf } from '../errors.js';
import { readCommand, USAGE, UsageError } from './arguments.js';
import { info } from './info.js';
import { openSession } from './model.js';
import { printable, showProgress, toJson } from './output.js';
import { run } from './run.js';
import { bench, profile } from './timing.js';

// A reader such as `head` may leave early.
process.stdout.on('error', () => process.exit());

try {
  const command = readCommand(process.argv.slice(2));
  if (command) {
    const session = await openSession(command);
    const { data, text } = await { info, run, bench, profile }[command.name](session, command);
    showProgress('');
    console.log(command.options.json ? toJson(data) : text);
  } else {
    console.log(USAGE);
  }
} catch (error) {
  showProgress('');
  const advice = error instanceof UsageError ? "\nSee 'ocellus --help'." : '';
  console.error(`ocellus: ${messageOf(error).split('\n').map(printable).join('\n')}${advice}`);
  process.exitCode = error instanceof UsageError ? 2 : 1;
}
