// Questions that several views ask of a state.

/** @import { Frame, Method, State, Value } from 'siphon/model/types.js' */

/** @param {string} name A class's, with dots or slashes. */
export const simpleName = (name) => name.replace(/\/0x\w+/, '').replace(/^.*[./]/, '');

/** @param {Value | undefined} value */
export const objectId = (value) => (value?.startsWith('L') ? Number(value.slice(1)) : undefined);

/** @param {Value | undefined} value */
export const isWide = (value) => value !== undefined && 'JD'.includes(value[0]);

/**
 * The frames that the state has of a thread, youngest first.
 * @param {State} state
 * @param {number | undefined} thread
 */
export function framesOf(state, thread) {
  const keys = Object.keys(state.frames).filter((key) => key.startsWith(`${thread}/`));
  const entry = (/** @type {string} */ key) => {
    const frame = state.frames[key];
    return { key, index: Number(key.split('/')[1]), frame, method: state.methods[frame.method] };
  };
  return keys.map(entry).sort((a, b) => b.index - a.index);
}

/** @typedef {ReturnType<typeof framesOf>[number]} StackEntry */

/**
 * @param {Method} method
 * @param {number} bci
 */
export const instructionAt = (method, bci) => method.code?.find((instruction) => instruction.bci === bci);

/**
 * The source variable in a slot. One that is yet to be assigned counts if the slot is empty, or if `isBeingSet`.
 * @param {Method} method
 * @param {Frame} frame
 * @param {number} slot
 */
export function variableIn(method, frame, slot, isBeingSet = false) {
  const inSlot = (method.variables ?? []).filter((variable) => variable.slot === slot);
  const current = inSlot.find(({ start, end }) => start <= frame.bci && frame.bci < end);
  const coming = inSlot.filter(({ start }) => start > frame.bci).sort((a, b) => a.start - b.start)[0];
  const variable = current ?? (isBeingSet || frame.locals[slot] === '-' ? coming : undefined);
  return variable ?? (slot === 0 && !method.static ? { name: 'this', type: '' } : undefined);
}

/**
 * The places at which a breakpoint would stop this instruction.
 * @param {Method} method
 * @param {number} bci
 */
export function placesOf(method, bci) {
  const index = method.code?.findIndex((instruction) => instruction.bci === bci) ?? -1;
  const line = method.code?.[index]?.line;
  const startsLine = line !== undefined && line !== method.code?.[index - 1]?.line;
  const sources = startsLine ? [method.source, method.source?.replace(/.*\//, '')] : [];
  return [`${method.signature}@${bci}`, ...sources.map((source) => `${source}:${line}`)];
}

/**
 * An object's fields, or the first of an array's elements.
 * @param {State} state
 * @param {number} id
 */
export function membersOf(state, id) {
  const { type, values } = state.objects[id];
  const { fields, elements } = state.types[type];
  return values.map((value, index) => {
    const element = elements && { name: `[${index}]`, type: '', owner: '', size: elements.size };
    return { ...(element ? { ...element, offset: elements.offset + index * elements.size } : fields[index]), value };
  });
}

/**
 * The class variables of a class that the state has.
 * @param {State} state
 * @param {number} id
 */
export function staticsOf(state, id) {
  const fields = state.declarations[id].fields.filter((field) => field.static);
  return fields.map((field, index) => ({ ...field, value: state.classes[id].statics[index] }));
}

/**
 * Who holds an object's monitor and who wants it.
 * @param {State} state
 * @param {number} id
 */
export function monitorOf(state, id) {
  const threads = Object.values(state.threads);
  const waiters = threads.filter((thread) => thread.monitor === `L${id}`);
  const owner = threads.find((thread) => thread.locks?.includes(`L${id}`) && !waiters.includes(thread));
  return { owner, waiters };
}
