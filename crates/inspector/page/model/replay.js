// Stepping through steps that have already been taken.

/** @import { App, Stride } from 'siphon/model/app.js' */
/** @import { State } from 'siphon/model/types.js' */
import { instructionAt, placesOf } from 'siphon/model/lookup.js';

/**
 * @param {State} state
 * @param {number | undefined} thread
 */
function whereIs(state, thread) {
  const depth = state.threads[thread ?? 0]?.depth ?? 0;
  const frame = state.frames[`${thread}/${depth - 1}`];
  return frame && { depth, bci: frame.bci, method: state.methods[frame.method] };
}

/**
 * The step at which a stride from the present one ends, or else the last.
 * @param {App} app
 * @param {Stride} stride
 */
export function endOf(app, stride) {
  const { history, thread, breakpoints, stopOnThrow } = app;
  if (stride === 'run' && breakpoints.size === 0 && !stopOnThrow) return history.length - 1;
  const from = whereIs(app.state, thread);
  if (stride === 'instruction' && thread === app.state.step.thread) return app.index + 1;
  const line = from && instructionAt(from.method, from.bci)?.line;
  for (let index = app.index + 1, last = app.state; index < history.length; index++) {
    const state = history.at(index);
    const { step } = state;
    const place = whereIs(state, step.thread);
    const isNewThrow = step.throw && step.throw.exception !== last.step.throw?.exception;
    last = state;
    if (stopOnThrow && isNewThrow) return index;
    if (!place) continue;
    if (breakpoints.size > 0 && !step.throw && placesOf(place.method, place.bci).some((p) => breakpoints.has(p))) {
      return index;
    }
    if (stride === 'run' || step.thread !== thread) continue;
    if (!from || stride === 'instruction' || place.depth < from.depth) return index;
    if (stride === 'out' || (stride === 'over' && place.depth > from.depth)) continue;
    const isSameLine = line !== undefined && instructionAt(place.method, place.bci)?.line === line;
    if (place.depth > from.depth || step.throw || !isSameLine || place.bci <= from.bci) return index;
  }
  return history.length - 1;
}
