// The steps taken, as JSON merge patches, and the state at any of them.

/** @import { Sample, State } from 'siphon/model/types.js' */

const CHECKPOINT_EVERY = 256;
const TABLES = [
  'step',
  'threads',
  'frames',
  'objects',
  'classes',
  'types',
  'declarations',
  'methods',
  'sources',
  'files',
];

/** A table has no prototype, so that no name of a program's means anything in it. */
const table = () => Object.create(null);

/**
 * RFC 7386, except that it copies whatever it changes unless `owned` has it. Earlier states stay as they were.
 * @param {any} target
 * @param {any} patch
 * @param {Set<object>} owned
 */
function merge(target, patch, owned) {
  if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const result = owned.has(target) ? target : Object.assign(table(), typeof target === 'object' ? target : null);
  owned.add(result);
  for (const name in patch) {
    if (patch[name] === null) delete result[name];
    else result[name] = merge(result[name], patch[name], owned);
  }
  return result;
}

export class History {
  /** @type {any[]} */
  patches = [];
  /** How many patches make the state of each step. A live step grows when the user looks further into it. */
  #ends = /** @type {number[]} */ ([]);
  /** The states after each multiple of CHECKPOINT_EVERY patches, as far as anyone has gone. */
  #checkpoints = [Object.fromEntries(TABLES.map((name) => [name, table()]))];
  #recent = { count: 0, state: this.#checkpoints[0] };
  /** @type {{ step: number, sample: Sample }[]} */
  samples = [];

  get length() {
    return this.#ends.length;
  }

  /**
   * @param {any} patch
   * @param {boolean} isStep Whether it starts a step, or amends the last.
   */
  add(patch, isStep) {
    this.#ends[isStep ? this.length : this.length - 1] = this.patches.push(patch);
    for (const sample of patch.samples ?? []) this.samples.push({ step: this.length - 1, sample });
  }

  /**
   * The state at a step. Before the first it is empty.
   * @param {number} step
   * @returns {State}
   */
  at(step) {
    const wanted = this.#ends[step] ?? 0;
    const checkpoint = Math.min(Math.floor(wanted / CHECKPOINT_EVERY), this.#checkpoints.length - 1);
    let { count, state } = this.#recent;
    if (count > wanted || count < checkpoint * CHECKPOINT_EVERY) {
      count = checkpoint * CHECKPOINT_EVERY;
      state = this.#checkpoints[checkpoint];
    }
    for (const owned = new Set(); count < wanted;) {
      state = merge(state, this.patches[count++], owned);
      if (count === this.#checkpoints.length * CHECKPOINT_EVERY) {
        this.#checkpoints.push(state);
        owned.clear();
      }
    }
    this.#recent = { count, state };
    return /** @type {any} */ (state);
  }
}
