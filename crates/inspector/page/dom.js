// Describing elements, and bringing the page into line with the description. Nothing here parses markup.

/** @typedef {Description | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | unknown[]} Child A list holds more of the same. */
/** @typedef {Record<string, any>} Attributes */

/** An element that may not exist yet. Comparing two of these is far quicker than asking the document. */
export class Description {
  /** @type {Attributes} */
  attributes = {};
  /** @type {(Description | string)[]} */
  children = [];

  /**
   * @param {string} namespace
   * @param {string} selector
   * @param {(Attributes | Child)[]} contents
   */
  constructor(namespace, selector, contents) {
    const dot = selector.indexOf('.');
    this.namespace = namespace;
    this.tag = (dot < 0 ? selector : selector.slice(0, dot)) || 'div';
    if (dot >= 0) this.attributes.class = selector.slice(dot + 1).replaceAll('.', ' ');
    this.add(contents);
  }

  /** @param {any} item A child, attributes, or a list of those. */
  add(item) {
    if (item instanceof Description) this.children.push(item);
    else if (Array.isArray(item)) for (const each of item) this.add(each);
    else if (typeof item === 'object') for (const name in item) this.#set(name, item[name]);
    else if (typeof item === 'number' || item) this.children.push(String(item));
    return this;
  }

  /**
   * @param {string} name
   * @param {any} value
   */
  #set(name, value) {
    const { attributes } = this;
    if (name === 'class') {
      for (const key in value) if (value[key]) attributes.class = `${attributes.class ?? ''} ${key}`;
    } else if (value !== false && value !== undefined) {
      attributes[name] = value === true ? '' : value;
    }
  }
}

/**
 * `h('td.name', { title, class: { changed } }, children)`.
 * @param {string} selector
 * @param {(Attributes | Child)[]} contents
 */
export const h = (selector, ...contents) => new Description('http://www.w3.org/1999/xhtml', selector, contents);

/**
 * @param {string} selector
 * @param {(Attributes | Child)[]} contents
 */
export const svg = (selector, ...contents) => new Description('http://www.w3.org/2000/svg', selector, contents);

/**
 * @param {Description | string} wanted
 * @returns {ChildNode}
 */
export function create(wanted) {
  if (typeof wanted === 'string') return document.createTextNode(wanted);
  const element = document.createElementNS(wanted.namespace, wanted.tag);
  update(element, h(''), wanted);
  return element;
}

/**
 * Changes an element in place, so that focus, scrolling and a drag survive.
 * @param {Element} element
 * @param {Description} old What it was last made from.
 * @param {Description} wanted
 */
export function update(element, old, wanted) {
  for (const name in old.attributes) if (!(name in wanted.attributes)) set(element, name, undefined);
  for (const name in wanted.attributes) {
    if (old.attributes[name] !== wanted.attributes[name]) set(element, name, wanted.attributes[name]);
  }
  let node = element.firstChild;
  wanted.children.forEach((child, index) => {
    const [before, present] = [old.children[index], node];
    node = node?.nextSibling ?? null;
    if (!present) element.append(create(child));
    else if (typeof before === 'string' || typeof child === 'string')
      before !== child && present.replaceWith(create(child));
    else if (before.tag !== child.tag || before.attributes['data-key'] !== child.attributes['data-key'])
      present.replaceWith(create(child));
    else update(/** @type {Element} */ (present), before, child);
  });
  for (let extra = old.children.length - wanted.children.length; extra > 0; extra--) element.lastChild?.remove();
}

/**
 * @param {Element} element
 * @param {string} name
 * @param {any} value
 */
function set(element, name, value) {
  const isProperty = name.startsWith('on') || (name === 'value' && element instanceof HTMLInputElement);
  if (isProperty) /** @type {any} */ (element)[name] = value ?? null;
  else if (value === undefined) element.removeAttribute(name);
  else element.setAttribute(name, value);
}

/** How near to a pane's edge, in pixels, counts as out of view. */
const MARGIN = 24;

/** The token of what each pane was last scrolled to. @type {WeakMap<Element, string | null>} */
const revealed = new WeakMap();

/** Scrolls each pane to its element with `data-reveal`, when that is new. The user's own move comes first. */
export function reveal() {
  for (const pane of document.querySelectorAll('.scroll')) {
    const element = pane.querySelector('.moved[data-reveal]') ?? pane.querySelector('[data-reveal]');
    const token = element?.getAttribute('data-reveal') ?? null;
    if (!element || revealed.get(pane) === token) continue;
    revealed.set(pane, token);
    const [inner, outer] = [element.getBoundingClientRect(), pane.getBoundingClientRect()];
    if (inner.top < outer.top || inner.bottom > outer.bottom - MARGIN) {
      pane.scrollTop += inner.top - outer.top - Math.max(MARGIN / 4, (outer.height - inner.height) / 2);
    }
  }
}
