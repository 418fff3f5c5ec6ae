import assert from 'node:assert/strict';
import { readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { here, inspect, open, openServed, run, runBare, scratch } from './support.js';

function record(name, ...args) {
  const path = join(scratch, name);
  return { path, ...run(`--record=${path}`, ...args) };
}

const replay = ({ path }) => open(pathToFileURL(path).href, { offline: true });

test('a recorded page replays offline, and only its owner may read it', async () => {
  writeFileSync(join(scratch, 'areas.html'), '', { mode: 0o644 });
  const recording = record('areas.html', 'DataAreas');
  assert.equal(recording.stdout, '10\n');
  assert.equal(statSync(recording.path).mode & 0o777, 0o600);
  const ui = await replay(recording);
  await ui.runTo('int result =');
  await ui.stepTo('imul');
  assert.deepEqual(await ui.operands(), ['2', '5']);
  await ui.press('o');
  assert.equal((await ui.operands()).at(-1), '10');
  await ui.tab('Class file');
  assert.equal(await ui.text('.node'), 'declaration public class DataAreas');
  assert.equal((await ui.texts('.node'))[1], 'magic 0xCAFEBABE');
});

test('the version 1 recording in the repository still replays', async () => {
  const ui = await openServed(['--browse', join(here, 'version-1.json')]);
  await ui.stepTo('iinc');
  await ui.press('ArrowRight');
  assert.deepEqual([await ui.locals(), await ui.operands()], [['0 i int 9'], ['8']]);
  for (const tab of ['Heap', 'Method area', 'Memory', 'Class file']) await ui.tab(tab);
});

test('a recording of another version is refused', () => {
  writeFileSync(join(scratch, 'future.json'), '{"format":"siphon-recording","version":2,"steps":[]}');
  assert.match(runBare('--browse', join(scratch, 'future.json')).stderr, /it is a version 2 recording/);
});

test('a recording stores differences, and stops at its limit while the program goes on', () => {
  const { path, stdout, stderr } = record('short.json', '--record-limit=5', 'Increment');
  assert.equal(stdout, '8\n9\n');
  assert.match(stderr, /recorded 5 steps .* that is the limit/);
  const { format, version, steps, end } = JSON.parse(readFileSync(path, 'utf8'));
  assert.deepEqual([format, version, steps.length, end], ['siphon-recording', 1, 5, 'limit']);
  assert.deepEqual(Object.values(steps[3].frames), [{ bci: 2, stack: ['I8'] }]);
});

test('a page that was cut short shows the steps that it has', async () => {
  const recording = record('cut.html', 'Increment');
  truncateSync(recording.path, statSync(recording.path).size - 200);
  const ui = await replay(recording);
  await ui.stepTo('iinc');
  assert.match(await ui.text('.status'), /stopped before the program did/);
});

test('every instruction of a varied program gets a whole sentence', async () => {
  const recording = record('varied.html', 'Instructions');
  assert.equal(recording.status, 3);
  const ui = await replay(recording);
  const sentences = await ui.page.evaluate(async () => {
    const all = [];
    while (!document.querySelector('.do-instruction').disabled) {
      all.push(document.querySelector('.sentence').textContent);
      await document.querySelector('.do-instruction').click();
    }
    return all;
  });
  assert.deepEqual(
    sentences.filter((sentence) => /undefined|NaN|–| {2}|\{/.test(sentence)),
    [],
  );
  for (const expected of [
    /^Copy 8589934592 and tuck the copy under long\[2\]@\d+, 1\.$/,
    /^Pop 2 and jump to its case/,
    /^-1 >= 0 is false/,
    /^The reference is null/,
  ]) {
    assert.ok(
      sentences.some((sentence) => expected.test(sentence)),
      `${expected}`,
    );
  }
});

test("a program's strings and names stay text, recorded or live", async () => {
  for (const ui of [await replay(record('markup.html', 'Markup')), await inspect(['Markup'])]) {
    await ui.runTo('System.out');
    assert.match((await ui.locals())[1], /"<\/script><img src=x/);
    assert.match(await ui.text('button.thread'), /^<\/script><img/);
    for (const tab of ['Heap', 'Method area', 'Memory', 'Class file']) await ui.tab(tab);
    assert.deepEqual(await ui.page.evaluate(() => [window.ran, document.images.length]), [undefined, 0]);
  }
});
