// Starts the page on whatever the document carries: a live program, a recording, or files to browse.

import { h, reveal, update } from 'siphon/dom.js';
import { App } from 'siphon/model/app.js';
import { language } from 'siphon/text/index.js';
import { listenToKeys } from 'siphon/views/commands.js';
import { drawArrows, listenToPointer } from 'siphon/views/overview/arrows.js';
import { page } from 'siphon/views/page.js';

const root = /** @type {HTMLElement} */ (document.getElementById('app'));
let shown = h('');
let isRenderDue = false;

const app = new App(() => {
  if (isRenderDue) return;
  isRenderDue = true;
  queueMicrotask(() => {
    isRenderDue = false;
    if (document.documentElement.lang !== language()) document.documentElement.lang = language();
    const wanted = h('', { 'data-status': app.status, 'data-step': app.index }, page(app));
    update(root, shown, wanted);
    shown = wanted;
    reveal();
    drawArrows();
  });
});

/** A program that was killed leaves a recording without its end, but each whole line is a step. */
function readContents() {
  const text = document.getElementById('contents')?.textContent ?? '';
  try {
    return JSON.parse(text);
  } catch {
    return JSON.parse(`${text.slice(0, Math.max(text.lastIndexOf(',\n'), text.indexOf('[') + 1))}]}`);
  }
}

const contents = readContents();
if (contents.live) {
  app.connect();
} else if (contents.browse) {
  document.title = `${contents.browse} · Siphon`;
  app.set({ status: 'browsing', tab: 'file' });
} else {
  for (const patch of contents.steps) app.history.add(patch, true);
  app.set({ status: 'recording', isCutShort: contents.end !== 'exit' });
  app.seek(0);
}
app.render();
listenToKeys(app);
listenToPointer();
addEventListener('resize', drawArrows);
addEventListener('scroll', drawArrows, true);
