// Connects the page's controls.
import { byId, setText } from './dom.mjs';
import { inspect } from './inspector.mjs';
import { modelsOn, showCamera, showSample } from './live.mjs';

const radioFor = (/** @type {string} */ value) =>
  /** @type {HTMLInputElement} */ (document.querySelector(`[name=backend][value=${value}]`));
const chosenBackend = () => (radioFor('webgpu').checked ? 'webgpu' : 'cpu');

/** @type {MediaStream | undefined} */
let camera;
let showing = new AbortController();

/** Starts again, with the present source and settings. `reason` says why that is not what was asked for. */
async function show(reason = '') {
  showing.abort();
  const { signal } = (showing = new AbortController());
  const backend = chosenBackend();
  setText('camera', camera ? 'Stop the camera' : 'Use my camera');
  try {
    const models = await modelsOn(backend);
    signal.throwIfAborted();
    setText('notes', models.faces.info.notes.join(' '));
    if (!camera) return await showSample(models, reason, signal);
    await showCamera(models, camera, signal);
    stopCamera('The camera has stopped. ');
  } catch (error) {
    if (signal.aborted) return;
    if (backend === 'cpu') return setText('status', /** @type {Error} */ (error).message);
    radioFor('cpu').checked = true;
    void show('WebGPU does not work in this browser. ');
  }
}

function stopCamera(reason = '') {
  for (const track of camera?.getTracks() ?? []) track.stop();
  camera = undefined;
  void show(reason);
}

let isAsking = false;

async function startCamera() {
  if (isAsking) return;
  isAsking = true;
  try {
    camera = await navigator.mediaDevices.getUserMedia({ video: { facingMode: 'user', width: 640, height: 480 } });
    void show();
  } catch (error) {
    stopCamera(
      /** @type {Error} */ (error).name === 'NotAllowedError'
        ? 'The camera was not allowed. '
        : 'No camera could be opened. ',
    );
  }
  isAsking = false;
}

byId('camera').addEventListener('click', () => (camera ? stopCamera() : startCamera()));
byId('backends').addEventListener('change', () => show());
for (const id of ['boxes', 'blur']) byId(id).addEventListener('change', () => camera || show());

// The input lies over the whole zone, and takes dropped files by itself.
const picker = /** @type {HTMLInputElement} */ (byId('file'));
for (const type of ['dragenter', 'dragleave', 'drop'])
  picker.addEventListener(type, () => byId('drop').classList.toggle('over', type === 'dragenter'));
picker.addEventListener('change', () => {
  inspect([...(picker.files ?? [])], chosenBackend());
  picker.value = '';
});

void show();
