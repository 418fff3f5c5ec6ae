// A class file's structure, beside its bytes. Picking a part of either shows it in the other.

/** @import { Child } from 'siphon/dom.js' */
/** @import { App } from 'siphon/model/app.js' */
/** @import { ClassFile, Part } from 'siphon/model/types.js' */
import { h } from 'siphon/dom.js';
import { t } from 'siphon/text/index.js';
import { chosenClass, classListPanel } from 'siphon/views/classes.js';
import { hexPanel } from 'siphon/views/hex.js';
import { answered, paged, searchBox } from 'siphon/views/parts/list.js';
import { className, fold, note, panel } from 'siphon/views/parts/panel.js';

const MOST_MATCHES = 300;

/**
 * Every part, each as the chain of parts that leads to it.
 * @param {Part[]} parts
 * @param {Part[]} above
 * @returns {Generator<Part[]>}
 */
function* chains(parts, above = []) {
  for (const part of parts) {
    const chain = [...above, part];
    yield chain;
    yield* chains(part.parts ?? [], chain);
  }
}

/** @param {Part} part */
const keyOf = ({ start, end, name }) => `${start}-${end} ${name}`;

class Browser {
  /**
   * @param {App} app
   * @param {ClassFile} file
   */
  constructor(app, file) {
    this.app = app;
    this.file = file;
    /** @type {Part | undefined} */
    this.picked = app.choices.get(`part ${file.name}`);
  }

  /**
   * Picks the last part that passes the test, and opens whatever it lies in.
   * @param {(part: Part) => boolean} test
   */
  find(test) {
    const chain = [...chains(this.file.parts)].findLast((chain) => test(chain[chain.length - 1])) ?? [];
    for (const part of chain) this.app.choices.set(`open ${this.file.name} ${keyOf(part)}`, true);
    this.app.choices.delete('search structure');
    this.app.choose(`part ${this.file.name}`, chain.at(-1));
  }

  /**
   * @param {Part} part
   * @param {Child} lead
   * @param {() => void} onclick
   */
  row(part, lead, onclick) {
    const isPicked = this.picked && keyOf(this.picked) === keyOf(part);
    const toEntry = () => this.find(({ name }) => name.startsWith(`#${part.pool} `));
    return h(
      '.node',
      isPicked && { 'aria-current': 'true', 'data-reveal': keyOf(part) },
      lead,
      h('button.name', { onclick }, part.name),
      part.pool && h('button.link', { onclick: toEntry }, `#${part.pool}`),
      h('span.text', { title: part.value, onclick }, part.value),
    );
  }

  /**
   * @param {Part[]} parts
   * @param {boolean} isInside Whether these lie within a member, where what has contents is open at first.
   * @returns {Child[]}
   */
  tree(parts, isInside = false) {
    return parts.map((part) => {
      const name = `open ${this.file.name} ${keyOf(part)}`;
      const isOpenAtFirst = isInside
        ? ['attributes', 'Code', 'code'].includes(part.name)
        : ['fields', 'methods', 'attributes'].includes(part.name);
      const { isOpen, button } = fold(this.app, name, isOpenAtFirst && part.value !== '×0');
      button.add({ 'aria-label': part.name });
      const pick = () => {
        this.app.choices.set(name, true);
        this.app.choose(`part ${this.file.name}`, part);
      };
      const inner = part.parts && isOpen && h('.branch', this.tree(part.parts, true), this.referrers(part));
      return h('', this.row(part, part.parts ? button : h('span.folder'), pick), inner);
    });
  }

  /** Where a constant pool entry is used. @param {Part} entry */
  referrers(entry) {
    const index = Number(/^#(\d+) /.exec(entry.name)?.[1]);
    const users = index ? this.matches((part) => part.pool === index) : [];
    return users.length > 0 && [h('h4', t('referredBy')), users];
  }

  /** @param {(part: Part) => boolean} test */
  matches(test) {
    const found = [...chains(this.file.parts)].filter((chain) => test(chain[chain.length - 1]));
    return found.slice(0, MOST_MATCHES).map((chain) => {
      const part = chain[chain.length - 1];
      const place =
        chain[0].name === 'constant_pool' ? chain[1]?.name : chain.length > 2 ? chain[1].value : chain[0].name;
      return this.row(part, h('span.place', place !== part.name && place), () => this.find((other) => other === part));
    });
  }

  view() {
    const { text, box } = searchBox(this.app, 'structure');
    const wanted = text.toLowerCase();
    const found = text
      ? this.matches(({ name, value }) => `${name} ${value}`.toLowerCase().includes(wanted))
      : undefined;
    const body = !found ? this.tree(this.file.parts) : found.length > 0 ? found : note(t('none'));
    const pickByte = (/** @type {number} */ offset) => this.find(({ start, end }) => start <= offset && offset < end);
    return [
      panel('structure', [h('h2', t('structure')), h('span.subtitle', `${this.file.name}.class`), box], body),
      hexPanel(this.file, this.picked, pickByte),
    ];
  }
}

/** @param {App} app */
function browsing(app) {
  const { text, box } = searchBox(app, 'entries');
  const chosen = app.choices.get('entry') ?? app.ask('entries', { filter: '', from: 0 }).value?.rows[0].name;
  const row = (/** @type {{ name: string }} */ { name }) =>
    h(
      'button.row',
      { title: name, 'aria-current': name === chosen && 'true', onclick: () => app.choose('entry', name) },
      className(name.replace(/\.class$/, '')),
    );
  return [
    panel(
      'class-list',
      [h('h2', t('classFiles')), box],
      paged(app, 'entries', { filter: text }, (rows) => rows.map(row)),
    ),
    chosen && answered(app, 'file', { name: chosen }, (file) => new Browser(app, file).view()),
  ];
}

/** @param {App} app */
export function classFileView(app) {
  if (app.status === 'browsing') return browsing(app);
  const id = chosenClass(app);
  const show = (/** @type {ClassFile} */ file) => new Browser(app, file).view();
  return [
    classListPanel(app, 'file'),
    app.state.files[id] ? show(app.state.files[id]) : answered(app, 'file', { id }, show),
  ];
}
