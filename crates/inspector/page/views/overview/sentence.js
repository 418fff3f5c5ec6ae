// One plain sentence on what an instruction will do with the values that are really there.

/** @import { Child } from 'siphon/dom.js' */
/** @import { App } from 'siphon/model/app.js' */
/** @import { StackEntry } from 'siphon/model/lookup.js' */
/** @import { Instruction, Value } from 'siphon/model/types.js' */
import { isWide, objectId, variableIn } from 'siphon/model/lookup.js';
import { say } from 'siphon/text/index.js';
import { code } from 'siphon/views/parts/panel.js';
import { briefly, typesIn } from 'siphon/views/parts/pool.js';
import { TYPE_NAMES, valueView } from 'siphon/views/parts/value.js';

/** @type {Record<string, string>} */
const OPERATORS = {
  add: '+',
  sub: '−',
  mul: '×',
  div: '/',
  rem: '%',
  shl: '<<',
  shr: '>>',
  ushr: '>>>',
  and: '&',
  or: '|',
  xor: '^',
};

/** Each condition's symbol, and the signs of the difference for which it holds. @type {Record<string, [string, number[]]>} */
const CONDITIONS = {
  eq: ['==', [0]],
  ne: ['!=', [-1, 1]],
  lt: ['<', [-1]],
  le: ['<=', [-1, 0]],
  gt: ['>', [1]],
  ge: ['>=', [0, 1]],
};

/** @param {Value} value Null is zero, and no object is. */
const numberOf = (value) => Number(value.slice(1));

/**
 * @param {App} app
 * @param {StackEntry} entry
 * @param {Instruction} instruction
 * @returns {Child}
 */
export function sentence(app, { frame, method }, instruction) {
  const { op, form, constant = '', slot = 0, target = 0 } = instruction;
  const next = app.state.threads[app.thread ?? 0].next;
  const operands = frame.stack.filter((_, index) => !isWide(frame.stack[index - 1]));
  const top = (/** @type {number} */ count) => operands.slice(operands.length - count);
  const [a = '-', b = '-', c = '-'] = [...operands].reverse();
  const show = (/** @type {Value | undefined} */ value) => valueView(app, value ?? '-');
  const list = (/** @type {Value[]} */ values) =>
    values.filter((value) => value !== '-').flatMap((value, index) => [index > 0 && ', ', show(value)]);
  const variable = variableIn(method, frame, slot, form === 'store');
  const local = variable ? say('variable', code(variable.name), slot) : say('slot', slot);
  const named = code(briefly(constant));
  const field = code(briefly(constant).replace(/^.*\./, ''));
  const lengthOf = (/** @type {Value} */ array) => app.state.objects[objectId(array) ?? 0]?.length ?? 0;

  /** @type {Record<string, Value>} */
  const dereferenced = {
    getfield: a,
    putfield: b,
    arrayLoad: b,
    arrayStore: c,
    arraylength: a,
    athrow: a,
    monitorenter: a,
    monitorexit: a,
  };
  if (dereferenced[form] === 'N') return say('op.null');

  switch (form) {
    case 'const':
      return say('op.const', code(constant));
    case 'ldc':
      return say('op.ldc', named, `#${instruction.pool}`);
    case 'load':
      return say('op.load', local, show(frame.locals[slot]));
    case 'store':
      return say(frame.locals[slot] === '-' ? 'op.store' : 'op.overwrite', show(a), local, show(frame.locals[slot]));
    case 'iinc':
      return say('op.iinc', code(constant), local, show(frame.locals[slot]));
    case 'arrayLoad':
    case 'arrayStore': {
      const [array, index, value] = form === 'arrayLoad' ? [b, a, next?.value] : [c, b, a];
      const isInside = numberOf(index) >= 0 && numberOf(index) < lengthOf(array);
      return say(isInside ? `op.${form}` : 'op.outOfBounds', show(array), show(index), show(value));
    }
    case 'pop':
    case 'pop2':
      return say('op.pop', list(frame.stack.slice(form === 'pop' ? -1 : -2)));
    case 'swap':
    case 'compare':
      return say(`op.${form}`, show(b), show(a));
    case 'binary':
      if (/^[il](div|rem)$/.test(op) && numberOf(a) === 0) return say('op.byZero', show(b));
      return say('op.binary', show(b), show(a), code(`${b.slice(1)} ${OPERATORS[op.slice(1)]} ${a.slice(1)}`));
    case 'convert':
      return say('op.convert', show(a), code(TYPE_NAMES[op[2] === 'l' ? 'J' : op[2].toUpperCase()]));
    case 'branch': {
      const [left, right] = op.includes('cmp') ? [b, a] : [a, op.endsWith('null') ? 'N' : 'I0'];
      const [symbol, signs] = CONDITIONS[{ ifnull: 'eq', ifnonnull: 'ne' }[op] ?? op.slice(-2)];
      const isTaken = signs.includes(Math.sign(numberOf(left) - numberOf(right)));
      return say(isTaken ? 'op.branchTaken' : 'op.branchNotTaken', [show(left), ` ${symbol} `, show(right)], target);
    }
    case 'goto':
    case 'jsr':
      return say(`op.${form}`, target);
    case 'ret':
      return say('op.ret', local);
    case 'switch': {
      const found = instruction.cases?.find(([key]) => key === numberOf(a));
      return say(found ? 'op.switch' : 'op.switchDefault', show(a), found?.[1] ?? target);
    }
    case 'getstatic':
      return say(next?.value ? 'op.getstatic' : 'op.getstaticFirst', named, show(next?.value));
    case 'getfield':
      return say('op.getfield', show(a), field, show(next?.value));
    case 'putfield':
      return say('op.putfield', show(b), field, show(a));
    case 'invoke':
    case 'invokedynamic': {
      const count = typesIn(/\((.*)\)/.exec(constant)?.[1] ?? '').length;
      const callee = code(next?.call?.by === 'dynamic' ? briefly(constant) : (next?.call?.target ?? briefly(constant)));
      if (op === 'invokestatic' || op === 'invokedynamic')
        return say(count ? 'op.callWith' : 'op.call', callee, list(top(count)));
      const [receiver] = top(count + 1);
      return say(
        receiver === 'N' ? 'op.null' : count ? 'op.callOnWith' : 'op.callOn',
        callee,
        list(top(count)),
        show(receiver),
      );
    }
    case 'new':
      return say('op.new', named);
    case 'multianewarray':
      return say('op.multianewarray', list(top(Number(instruction.operands.split(',')[1]))), named);
    case 'arraylength':
      return say('op.arraylength', show(a), code(lengthOf(a)));
    case 'putstatic':
    case 'newarray':
    case 'checkcast':
    case 'instanceof':
      return say(`op.${form}`, show(a), named);
    case 'nop':
    case 'neg':
    case 'return':
    case 'returnValue':
    case 'athrow':
    case 'monitorenter':
    case 'monitorexit':
      return say(`op.${form}`, show(a));
    default: {
      // The six kinds of dup, which count in slots.
      const [copied, skipped] = [op.startsWith('dup2') ? 2 : 1, Number(op.split('_x')[1] ?? 0)];
      const under = frame.stack.slice(-copied - skipped, -copied);
      return say(skipped ? 'op.dupUnder' : 'op.dup', list(frame.stack.slice(-copied)), list(under));
    }
  }
}
