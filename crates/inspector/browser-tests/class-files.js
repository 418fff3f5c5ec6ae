import assert from 'node:assert/strict';
import { copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { openServed, runBare, scratch, tool } from './support.js';

test('a class file is searched, cross-linked and tied to its bytes', async () => {
  const ui = await openServed(['--browse', join(scratch, 'DataAreas.class')]);
  await ui.click('.node .name', 'magic');
  assert.deepEqual(await ui.texts('.byte.picked'), ['ca', 'fe', 'ba', 'be']);
  await ui.page.fill('.structure .search', 'imul');
  await ui.click('.node .name', 'imul');
  assert.deepEqual(await ui.texts('.byte.picked'), ['68']);
  await ui.click('.node:has-text("getstatic") .link');
  assert.match(await ui.text('.node[aria-current]'), /^#\d+ Fieldref DataAreas\.c:I$/);
  assert.match(await ui.text('.branch:has(> h4) > .node >> nth=0'), /getstatic/);
  await ui.page.locator('.hex .byte').nth(7).click();
  assert.match(await ui.text('.node[aria-current]'), /^major_version/);
});

test('the structure has the constants, instructions and attributes that javap lists', async () => {
  const { url, child } = await openServed(['--browse', scratch]);
  for (const name of ['Shapes.class', 'Instructions.class', 'Locking$Worker.class']) {
    const response = await fetch(`${url.replace('/?', '/file?')}&name=${name}`, { method: 'POST' });
    const flatten = (parts = []) => parts.flatMap((part) => [part.name, ...flatten(part.parts)]);
    const names = flatten((await response.json()).parts);
    const listing = tool('javap', '-v', '-p', join(scratch, name));
    const constants = [...listing.matchAll(/^ +(#\d+) = (\w+)/gm)].map(([, index, kind]) => `${index} ${kind}`);
    assert.deepEqual(
      names.filter((name) => name.startsWith('#')),
      constants,
    );
    assert.deepEqual(
      names.filter((name) => /^\d+: /.test(name)),
      listing.match(/(?<=^ +)\d+: [a-z]\w+/gm),
    );
    const attributes = listing.match(/(?<=^ *)[A-Z][a-z]+[A-Z]\w+(?=:)/gm);
    assert.deepEqual(
      attributes.filter((attribute) => !names.includes(attribute)),
      [],
    );
    assert.ok(!names.includes('info'), 'every attribute is decoded');
  }
  child.kill();
});

test('a damaged or oversized class is named, alone or in a jar', async () => {
  const directory = join(scratch, 'bad');
  mkdirSync(directory);
  copyFileSync(join(scratch, 'Hello.class'), join(directory, 'A.class'));
  writeFileSync(join(directory, 'Cut.class'), readFileSync(join(scratch, 'Hello.class')).subarray(0, 99));
  writeFileSync(join(directory, 'Huge.class'), Buffer.alloc(17 << 20));
  const alone = runBare('--browse', join(directory, 'Cut.class'));
  assert.equal(alone.status, 1);
  assert.match(alone.stderr, /Cut\.class: it is damaged: Truncated class file/);
  assert.match(runBare('--browse', join(directory, 'absent.jar')).stderr, /absent\.jar: No such file/);

  tool('jar', '--create', '--file', join(scratch, 'bad.jar'), '-C', directory, '.');
  const ui = await openServed(['--browse', join(scratch, 'bad.jar')]);
  assert.equal(await ui.text('.structure .subtitle'), 'Hello.class');
  await ui.click('.class-list .row', 'Huge');
  assert.equal(await ui.text('.error'), 'Huge.class: it is larger than the limit of 16 MB');
  await ui.click('.class-list .row', 'Cut');
  assert.match(await ui.text('.error'), /^Cut\.class: it is damaged/);
});
