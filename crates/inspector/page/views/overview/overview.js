// One picture of the code and all the run-time data areas.

/** @import { App } from 'siphon/model/app.js' */
import { h, svg } from 'siphon/dom.js';
import { bytecodePanel, sourcePanel } from 'siphon/views/overview/code.js';
import { explanationPanel } from 'siphon/views/overview/explanation.js';
import { heapArea } from 'siphon/views/overview/heap-area.js';
import { methodArea } from 'siphon/views/overview/method-area.js';
import { stackArea } from 'siphon/views/overview/stack-area.js';

/** @param {App} app */
export function overview(app) {
  const { focus } = app;
  return [
    h('.code-row', focus && [sourcePanel(app, focus), bytecodePanel(app, focus), explanationPanel(app, focus)]),
    h('.areas', stackArea(app), heapArea(app), methodArea(app), svg('svg.arrows', { 'aria-hidden': 'true' })),
  ];
}
