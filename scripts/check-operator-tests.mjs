// Reads the report of the corpus's checker on ONNX's operator tests. Some are meant to be refused, so
// the checker's own status will not do: enough must pass, and none may give a wrong answer.
import { text } from 'node:stream/consumers';

import { stop } from './commands.mjs';

const FEWEST_PASSED = 1500;

const report = await text(process.stdin);
const [, faults, passed] = /^(\d+) of the failures are faults.*\n(\d+) passed/m.exec(report) ?? [];
if (faults !== '0' || Number(passed) < FEWEST_PASSED) stop(report);
console.log(`${passed} passed, and none gave a wrong answer.`);
