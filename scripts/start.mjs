// `npm start [-- PHOTO [OUTPUT]]`: builds the package and runs the face detection example.
import './build.mjs';

import path from 'node:path';

import { run } from './commands.mjs';
import { samplePhoto } from './sample-photo.mjs';

// npm runs scripts in the project's root, but the paths are the caller's.
const given = process.argv.slice(2).map((file) => path.resolve(process.env.INIT_CWD ?? '.', file));
run(process.execPath, ['examples/detect-faces.mjs', ...(given.length > 0 ? given : [samplePhoto()])]);
