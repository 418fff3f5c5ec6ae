import assert from 'node:assert/strict';
import { join } from 'node:path';
import { test } from 'node:test';
import { inspect, openServed, root, scratch, tool } from './support.js';

test('(x + y) * c goes through the operand stack, and stepping back retraces it', async () => {
  const ui = await inspect(['DataAreas']);
  assert.equal(await ui.method(), 'DataAreas.main(String[])');
  assert.equal(await ui.text('.pc b'), '0');
  await ui.runTo('int result =');
  const stacks = [];
  for (let step = 0; step < 10; step++) {
    stacks.push((await ui.operands()).join().replace(/DataAreas @\d+/, 'this'));
    if (step === 4) assert.equal(await ui.sentence(), 'Pop 1 and 1, and push 1 + 1.');
    if (step < 9) await ui.press('ArrowRight');
  }
  assert.deepEqual(stacks, ['', 'this', '1', '1,this', '1,1', '2', '2,5', '10', '', '10']);
  assert.equal((await ui.locals())[1], '1 result int 10');

  await ui.press('ArrowLeft', 'ArrowLeft', 'ArrowLeft');
  assert.deepEqual(await ui.operands(), ['2', '5']);
  assert.equal((await ui.locals())[1], '1 result int –');
  assert.deepEqual(await ui.texts('.operands .changed .value'), ['5']);
  await ui.page.locator('input[type=range]').fill('0');
  assert.equal(await ui.method(), 'DataAreas.main(String[])');
  await ui.press('End');
  assert.deepEqual(await ui.finish(), { status: 0, signal: null, stdout: '10\n' });
});

test('i = i++ leaves 8, in a source file that is launched directly', async () => {
  const ui = await openServed(['--inspect', join(root, 'examples/Increment.java')]);
  assert.equal(await ui.method(), 'Increment.main(String[])');
  await ui.stepTo('iinc');
  assert.deepEqual([await ui.locals(), await ui.operands()], [['0 i int 8'], ['8']]);
  await ui.press('ArrowRight');
  assert.deepEqual([await ui.locals(), await ui.operands()], [['0 i int 9'], ['8']]);
  assert.equal(await ui.sentence(), 'Pop 8 and store it in i (slot 0), in place of 9.');
  assert.match(await ui.page.getAttribute('.explanation a', 'href'), /jvms-6\.html#jvms-6\.5\.istore_n$/);
  await ui.press('ArrowRight');
  assert.deepEqual([await ui.locals(), await ui.operands()], [['0 i int 8'], []]);
});

test('lines can be stepped into, over and out of', async () => {
  const ui = await inspect(['Shapes']);
  await ui.press('i');
  assert.equal(await ui.line(), 'return n * 2;');
  await ui.press('o');
  assert.deepEqual([await ui.method(), await ui.operands()], ['Shapes.main(String[])', ['6']]);
  await ui.press('n', 'n');
  assert.match(await ui.line(), /^int area =/);
});

test('a breakpoint can be named before its class is loaded', async () => {
  const ui = await inspect(['Shapes']);
  await ui.click('button.breakpoints');
  await ui.page.fill('#breakpoints input', 'Shapes.java:23');
  await Promise.all([ui.page.waitForResponse(/breakpoint\?/), ui.page.keyboard.press('Enter')]);
  await ui.page.keyboard.press('Escape');
  await ui.press('r');
  assert.deepEqual([await ui.method(), await ui.line()], ['Shapes$Square.area()', 'return side * side;']);
});

test('each of the five invokes shows how it chose its target', async () => {
  const ui = await inspect(['Shapes']);
  await ui.stepTo('invokestatic');
  assert.match(await ui.text('.dispatch'), /no receiver.*Shapes\.twice\(int\) runs in a new frame/);
  await ui.stepTo('invokespecial');
  assert.match(await ui.text('.dispatch'), /ignores the receiver's class.*Shapes\$Square\.<init>\(\) runs/);
  await ui.stepTo('invokevirtual');
  assert.match(
    await ui.text('.dispatch'),
    /names Shapes\$Shape\.area\(\).*class is Shapes\$Square.*Shapes\$Square\.area\(\) runs/,
  );
  assert.match(await ui.text('.class .slot.next'), /→ Shapes\$Square\.area\(\)$/);
  await ui.stepTo('invokeinterface');
  assert.match(await ui.text('.dispatch'), /table for the interface.*Shapes\$Shape\.name\(\) runs/);
  await ui.stepTo('invokedynamic');
  assert.match(await ui.text('.dispatch'), /bootstrap method LambdaMetafactory\.metafactory.*lambda\$main\$0/);
});

test('a throw shows the handler search and the unwinding', async () => {
  const ui = await inspect(['Catching']);
  await ui.stopOnThrow();
  await ui.press('r');
  assert.match(await ui.sentence(), /^No handler here catches ArithmeticException/);
  assert.match(await ui.text('.explanation .handler'), /IllegalStateException.*another type/);
  await ui.press('ArrowRight');
  assert.equal(await ui.method(), 'Catching.main(String[])');
  assert.match(await ui.text('.explanation .handler'), /ArithmeticException.*matches/);
  await ui.press('ArrowRight');
  assert.match((await ui.operands()).join(), /^ArithmeticException @\d+$/);
  assert.equal((await ui.finish()).stdout, '-1\n');
});

test('a stack overflow stops once, with the whole stack to page through', async () => {
  const ui = await inspect(['Overflow']);
  await ui.stopOnThrow();
  await ui.press('r');
  assert.match(await ui.sentence(), /StackOverflowError/);
  assert.ok(Number(/([\d,]+) deep/.exec(await ui.text('.registers'))[1].replace(',', '')) > 5000);
  await ui.click('.stack .pager button', 'Oldest');
  await ui.click('.frame .title', 'Overflow.main');
  assert.equal(await ui.line(), 'descend(0);');
  assert.equal((await ui.finish()).stdout, 'overflowed\n');
});

test('two threads on one lock: the owner, the waiter, and stepping each', async () => {
  const ui = await inspect(['Locking']);
  await ui.runTo('main owns the monitor');
  assert.equal(await ui.text('.object .monitor'), 'Locked by main · worker is blocked');
  await ui.click('button.thread', 'worker');
  assert.match(await ui.sentence(), /cannot go on until it gets the monitor of Locking\$Counter/);
  await ui.click('button.thread', 'main');
  await ui.press('n', 'n', 'i');
  assert.match(await ui.text('.news'), /stepping goes on in this one/);
  assert.equal(await ui.method(), 'Locking$Worker.run()');
  assert.deepEqual(await ui.texts('.object .monitor'), ['main is waiting', 'Locked by worker']);
  assert.equal((await ui.finish()).stdout, '2\n');
});

for (const [state, args] of [
  ['runnable', []],
  ['waiting', ['for ever']],
]) {
  test(`a ${state} program can be paused, and then interrupted`, async () => {
    const ui = await inspect(['Waiting', ...args]);
    await Promise.all([ui.page.waitForResponse(/resume\?/), ui.page.keyboard.press('r')]);
    await ui.press('p');
    while ((await ui.texts(`button.thread.${state}`)).length === 0) {
      await Promise.all([ui.page.waitForResponse(/resume\?/), ui.page.keyboard.press('r')]);
      await ui.press('p');
    }
    assert.equal(await ui.method(), 'Waiting.main(String[])');
    ui.child.kill('SIGINT');
    assert.equal((await ui.ended).signal, 'SIGINT');
  });
}

test('a class without debug information has slot numbers, and steps', async () => {
  const bare = join(scratch, 'bare');
  tool('javac', '-g:none', '-d', bare, join(root, 'examples/Increment.java'));
  const ui = await openServed(['--inspect', '-cp', bare, 'Increment']);
  await ui.stepTo('iinc');
  assert.deepEqual(await ui.locals(), ['0 int 8']);
  assert.match(await ui.sentence(), /^Add 1 to slot 0, now 8/);
  await ui.press('n');
  assert.equal(await ui.instruction(), 'istore_0');
});

test('the page follows the language of the browser', async () => {
  for (const [locale, tab, sentence] of [
    ['ko-KR', '메서드 영역', '상수 8'],
    ['zh-CN', '方法区', '将常量 8'],
    ['fi', 'Method area', 'Push the constant 8'],
  ]) {
    const ui = await inspect(['Increment'], { locale });
    await ui.stepTo('bipush');
    assert.equal((await ui.texts('[role=tab]'))[2], tab);
    assert.ok((await ui.sentence()).startsWith(sentence));
  }
});

test('every language fills the same gaps', async () => {
  const gaps = async (code) => {
    const phrases = (await import(`../page/text/${code}.js`)).default;
    return Object.entries(phrases).map(([name, text]) => [name, text.match(/\{\d\}/g)?.sort()]);
  };
  assert.deepEqual(await gaps('ko'), await gaps('en'));
  assert.deepEqual(await gaps('zh'), await gaps('en'));
});
