import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect, nativeLibrary } from './support.js';

test('a constant pool entry turns from symbolic to resolved', async () => {
  const ui = await inspect(['DataAreas']);
  assert.match(await ui.text('.class .entry.next'), /System\.out symbolic$/);
  await ui.press('ArrowRight');
  assert.match(await ui.text('.class .entry.changed'), /System\.out → 0x[\da-f]+$/);
});

test('a class shows its tables, and the method area its classes and strings', async () => {
  const ui = await inspect(['Shapes']);
  await ui.runTo('print.run()');
  await ui.tab('Method area');
  await ui.click('.class-list .row', 'Shapes$Square');
  await ui.page.waitForSelector('.class-detail h2:text("Shapes$Square")');
  const table = (await ui.texts('.slot.virtual')).join('\n');
  assert.match(table, /→ Shapes\$Square\.area\(\) overridden/);
  assert.match(table, /→ Shapes\$Shape\.name\(\) inherited/);
  assert.match(table, /→ Object\.hashCode\(\) inherited/);
  await ui.page.fill('.class-list .search', 'java.lang.StringBuilder');
  await ui.click('.class-list .row', 'StringBuilder java.lang');
  await ui.page.waitForSelector('.class-detail header:has-text("bootstrap loader")');
  await ui.page.fill('.strings .search', 'shape');
  await ui.page.waitForSelector('.strings .what:text-is(\'"shape"\')');
});

test("an object's bytes: a boolean takes one, and the header gains a hash", async () => {
  const ui = await inspect(['Layout']);
  await ui.runTo('int hash =');
  assert.deepEqual((await ui.locals()).slice(1, 3), ['1 wide long 1099511627776', '2 second half']);
  assert.ok((await ui.page.locator('.arrows .object').count()) >= 3);
  await ui.tab('Heap');
  await ui.click('.objects .row', 'Layout$Mixed');
  const rows = await ui.texts('.layout tbody tr');
  assert.deepEqual(rows.slice(2, 6), [
    '8 01 ready boolean · Layout$Base true',
    '9 00 done boolean false',
    "10 4100 letter char 'A'",
    '12 44332211 count int 287454020',
  ]);
  assert.equal(rows.at(-1), '28 00000000 Padding');
  assert.equal(await ui.text('.bits.hash b'), 'not yet assigned');
  await ui.press('n');
  assert.match(await ui.text('.bits.hash b'), /^0x/);
});

test('a collection moves and ages what is reachable, and frees the rest', async () => {
  const ui = await inspect(['Collecting']);
  await ui.runTo('garbage = null');
  const nodes = (part) => ui.texts(`.object:has-text("Collecting$Node") .${part}`);
  const before = await nodes('address');
  assert.deepEqual(await nodes('age'), ['age 0', 'age 0', 'age 0']);
  await ui.press('g');
  assert.deepEqual(await nodes('age'), ['age 1', 'age 1', 'age 1']);
  assert.deepEqual(await nodes('space'), ['Survivor', 'Survivor', 'Survivor']);
  assert.ok((await nodes('address')).every((address) => !before.includes(address)));

  await ui.stepTo('astore_1');
  await ui.press('ArrowRight', 'g');
  assert.match(await ui.text('.ghost'), /^Collecting\$Node @\d+ Freed/);
  await ui.tab('Heap');
  await ui.page.fill('.histogram .search', 'Collecting$Node');
  assert.match(await ui.text('.histogram .row:has-text("Collecting$Node")'), /×2 /);
  await ui.page.locator('.objects .row', { hasText: 'Collecting$Node @' }).last().click();
  await ui.click('.object-bytes button', 'Find the path');
  assert.match(
    await ui.text('.path'),
    /^The class variable Collecting\.list → Collecting\$Node @\d+ \.next → Collecting\$Node/,
  );
  assert.equal((await ui.finish()).stdout, '2\n');
});

test('a JNI call shows its C function and its references', async () => {
  const ui = await inspect(['Native', nativeLibrary()]);
  await ui.runTo('numbers.length');
  await ui.click('.frame.native .title');
  assert.equal(await ui.text('.frame.native .symbol'), 'Java_Native_callBack libnative.so');
  const references = await ui.text('.frame.native .references');
  assert.match(references, /int\[3\]/);
  assert.doesNotMatch(references, /ThreadGroup/, 'what the launcher holds is left out');
  assert.equal((await ui.finish()).stdout, '42\n');
});

test('direct memory is counted apart from the heap', async () => {
  const ui = await inspect(['-XX:MaxDirectMemorySize=64m', 'Direct']);
  await ui.tab('Memory');
  assert.equal(await ui.text('.meter.direct .number'), '0 B of 64 MB');
  await ui.press('n');
  assert.equal(await ui.text('.meter.direct .number'), '16 MB of 64 MB');
});

test('a compiled frame is marked, and its code shows what it inlined and assumed until that breaks', async () => {
  // With this option a hot method waits to be compiled.
  const ui = await inspect(['-XX:+StressCompile', '--follow=-*.measure,-*.area', 'Compiling']);
  await ui.runTo('System.out');
  assert.match(await ui.text('.frame.compiled header'), /^Compiling\.measure\(.*compiled/);
  await ui.toggleBreakpoint('measure(triangle');
  await ui.tab('Compiled code');
  await ui.click('.compilations .row', 'Compiling.measure');
  assert.match(await ui.text('.inlining li:has-text("Shape")'), /^Compiling\$Shape\.area\(\) pc 1$/);
  assert.equal(await ui.text('.assumptions li'), 'Every Compiling$Shape runs Compiling$Shape.area().');
  assert.match(await ui.text('.machine'), /imul .* call .* for pc 7/);
  await ui.press('r');
  assert.match(await ui.text('.assumptions li'), /broken by a new class$/);
  assert.match(await ui.text('.deoptimisations li'), /^Compiling\.measure\(.*did something new at pc 1\. ×1$/);
  assert.match(await ui.text('.compilations .row[aria-current]'), /discarded$/);
});
