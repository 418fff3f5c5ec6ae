// What the page is showing, and everything that the user can do to it.

/** @import { Parameters } from 'siphon/model/connection.js' */
import { Refusal, request } from 'siphon/model/connection.js';
import { History } from 'siphon/model/history.js';
import { framesOf } from 'siphon/model/lookup.js';
import { endOf } from 'siphon/model/replay.js';

/**
 * @typedef {'instruction' | 'into' | 'over' | 'out' | 'run'} Stride
 * @typedef {'overview' | 'heap' | 'classes' | 'memory' | 'compiled' | 'file'} Tab
 * @typedef {'starting' | 'paused' | 'running' | 'ended' | 'recording' | 'browsing'} Status
 */

const SLOW_STEP_MS = 250;

export class App {
  history = new History();
  index = 0;
  state = this.history.at(-1);
  /** The state one step earlier, against which changes are marked. */
  before = this.state;
  /** @type {Status} */
  status = 'starting';
  /** Whether a recording stopped before its program did. */
  isCutShort = false;
  /** @type {Set<string>} */
  breakpoints = new Set();
  stopOnThrow = false;

  /** @type {Tab} */
  tab = 'overview';
  /** @type {number | undefined} */
  thread;
  /** The index of the frame that the user has picked, and likewise below. @type {number | undefined} */
  frame;
  /** @type {number | undefined} */
  object;
  /** @type {number | undefined} */
  class;
  /** What the user has opened, closed, typed or picked, by a name that each view chooses. @type {Map<string, any>} */
  choices = new Map();

  /** @type {Map<string, { value?: any, error?: string }>} */
  #answers = new Map();
  /** Strides asked for while the last is still under way. @type {Stride[]} */
  #queued = [];

  /** @param {() => void} render */
  constructor(render) {
    this.render = render;
  }

  get isLive() {
    return this.status === 'paused' || this.status === 'running';
  }

  get isAtEnd() {
    return this.index >= this.history.length - 1;
  }

  /** Whether the VM is in the very state that is shown, so that it can be asked for more. */
  get canAsk() {
    return this.status === 'browsing' || (this.status === 'paused' && this.isAtEnd);
  }

  get stack() {
    return framesOf(this.state, this.thread);
  }

  /** The frame whose code is shown: the user's pick, or else the youngest that is followed. */
  get focus() {
    const { stack } = this;
    return (
      stack.find(({ index }) => index === this.frame) ?? stack.find(({ method }) => method.followed) ?? stack.at(0)
    );
  }

  /** @param {Partial<App>} changes */
  set(changes) {
    Object.assign(this, changes);
    this.render();
  }

  /**
   * @param {string} name
   * @param {any} value
   */
  choose(name, value) {
    this.choices.set(name, value);
    this.render();
  }

  /** @param {number} step */
  seek(step) {
    this.#load(Math.max(0, Math.min(step, this.history.length - 1)));
    const followed = Object.keys(this.state.threads).find((id) => this.state.threads[id].followed);
    this.set({
      thread: this.state.step.thread ?? Number(followed ?? Object.keys(this.state.threads)[0]),
      frame: undefined,
    });
  }

  /** @param {number} index */
  #load(index) {
    Object.assign(this, { index, before: this.history.at(Math.max(index - 1, 0)), state: this.history.at(index) });
  }

  /** @param {Stride} stride */
  advance(stride) {
    if (!this.isAtEnd) {
      this.seek(endOf(this, stride));
    } else if (this.status === 'paused') {
      // Most steps are over before anyone could read that the program is running.
      this.status = 'running';
      setTimeout(() => this.status === 'running' && this.render(), SLOW_STEP_MS);
      this.command('resume', { until: stride, thread: this.thread });
    } else if (this.status === 'running' && this.#queued.length < 2 && stride !== 'run') {
      this.#queued.push(stride);
    }
  }

  /** @param {string} place */
  toggleBreakpoint(place) {
    const on = !this.breakpoints.delete(place);
    if (on) this.breakpoints.add(place);
    if (this.isLive) this.command('breakpoint', { place, on });
    this.render();
  }

  toggleStopOnThrow() {
    this.set({ stopOnThrow: !this.stopOnThrow });
    if (this.isLive) this.command('stopOnThrow', { on: this.stopOnThrow });
  }

  /**
   * Has the VM add to the state, if it can be asked.
   * @param {'watchObject' | 'watchClass' | 'watchFrames'} name
   * @param {Parameters} parameters
   */
  watch(name, parameters) {
    if (this.status === 'paused' && this.isAtEnd) this.command(name, parameters);
  }

  /** @param {number} thread */
  showThread(thread) {
    this.watch('watchFrames', { thread, skipped: 0 });
    this.set({ thread, frame: undefined });
  }

  /**
   * @param {number} id
   * @param {Tab} tab
   */
  showObject(id, tab = this.tab === 'overview' ? 'overview' : 'heap') {
    this.watch('watchObject', { id });
    this.choices.set(`object ${id}`, true);
    this.set({ object: id, tab });
  }

  /**
   * @param {number} id
   * @param {Tab} tab
   */
  showClass(id, tab = 'classes') {
    this.watch('watchClass', { id });
    this.set({ class: id, tab });
  }

  /**
   * Whatever comes of a command arrives as an update. One that is refused came too late to matter.
   * @param {string} name
   * @param {Parameters} [parameters]
   */
  command(name, parameters) {
    request(name, parameters).catch((error) => {
      if (name === 'resume' && error instanceof Refusal)
        request('updates', { from: 0 }).then((u) => this.#takeStatus(u));
    });
  }

  /**
   * The answer to a request about the present state. It is empty at first, and the page renders again when it comes.
   * @param {string} name
   * @param {Parameters} parameters
   */
  ask(name, parameters) {
    const key = JSON.stringify([name, parameters]);
    const known = this.#answers.get(key);
    if (known) return known;
    /** @type {{ value?: any, error?: string }} */
    const answer = {};
    this.#answers.set(key, answer);
    request(name, parameters)
      .then((value) => (answer.value = value))
      .catch((error) => (answer.error = error.message))
      .then(() => this.render());
    return answer;
  }

  /** Follows a live program until it ends. */
  async connect() {
    /** @type {number | undefined} */
    let version;
    for (;;) {
      /** @type {any} */
      const update = await request('updates', { from: this.history.patches.length, version }).catch(() => undefined);
      if (!update) return this.set({ status: 'ended' });
      version = update.version;
      if (this.status === 'running' && update.patches.length === 0) continue;
      const steps = this.history.length;
      for (const [patch, isStep] of update.patches) this.history.add(patch, isStep);
      if (this.history.length > steps) {
        this.#answers.clear();
        this.seek(Infinity);
      } else if (steps > 0) {
        this.#load(this.index);
      }
      this.#takeStatus(update);
      if (this.state.step.reason !== 'step') this.#queued = [];
      const next = update.paused && this.#queued.shift();
      if (next) this.advance(next);
    }
  }

  /** @param {{ paused: boolean, breakpoints: string[], stopOnThrow: boolean }} update */
  #takeStatus({ paused, breakpoints, stopOnThrow }) {
    const status = this.history.length === 0 ? 'starting' : paused ? 'paused' : 'running';
    this.set({ status, breakpoints: new Set(breakpoints), stopOnThrow });
  }
}
