import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { request } from 'node:http';
import { join } from 'node:path';
import { test } from 'node:test';
import { env, here, run, runBare, scratch, serve } from './support.js';

const methodsIn = (trace) => [...new Set(trace.match(/(?<=^\[main\] \S+ )[^(]+/gm))];

test('a trace has each instruction with its locals and operand stack', () => {
  const { stdout, stderr } = run('--trace', 'Increment');
  assert.equal(stdout, '8\n9\n');
  assert.match(
    stderr,
    /^ +4: iinc 0, 1 +locals \[i=8\] {2}stack \[8\]\n +7: istore_0 +locals \[i=9\] {2}stack \[8\]$/m,
  );
  assert.deepEqual(methodsIn(stderr), ['Increment.main', 'Increment.postfix', 'Increment.prefix']);
  assert.match(run('--trace', 'Catching').stderr, /throws ArithmeticException@\d+, no handler[^]*caught at 9/);
});

test('a pattern narrows or widens what is followed', () => {
  assert.deepEqual(methodsIn(run('--trace=*.postfix', 'Increment').stderr), ['Increment.postfix']);
  assert.deepEqual(methodsIn(run('--trace=+java.io.PrintStream.println', 'Hello').stderr), [
    'Hello.main',
    'java.io.PrintStream.println',
  ]);
});

test('naming the variables of a launched source file changes no message', () => {
  const source = join(here, 'programs/Instructions.java');
  const [plain, traced] = [runBare(source), runBare('--trace', source)];
  assert.match(traced.stderr, /copy=8589934592L/);
  assert.deepEqual([traced.stdout, traced.status], [plain.stdout, 3]);
});

test('the server answers only on loopback, with the token, to its own host and origin', async () => {
  const { url, child } = await serve('--inspect', '-cp', scratch, 'Hello');
  const { port, search } = new URL(url);
  const status = (path, headers = {}, method = 'POST') =>
    new Promise((resolve) =>
      request({ host: '127.0.0.1', port, path, method, headers }, (response) =>
        resolve(response.resume().statusCode),
      ).end(),
    );
  const updates = `/updates${search}&from=0`;
  assert.equal(await status(`/${search}`, {}, 'GET'), 200);
  assert.equal(await status(updates, { origin: `http://127.0.0.1:${port}` }), 200);
  assert.equal(await status('/', {}, 'GET'), 403);
  assert.equal(await status(`/updates?token=${'0'.repeat(32)}&from=0`), 403);
  assert.equal(await status(updates, { host: `elsewhere.test:${port}` }), 403);
  assert.equal(await status(updates, { origin: 'http://elsewhere.test' }), 403);
  assert.equal(await status(`/updates${search}&from=many`), 400);
  const hexPort = Number(port).toString(16).toUpperCase().padStart(4, '0');
  assert.match(readFileSync('/proc/net/tcp', 'utf8'), new RegExp(` 0100007F:${hexPort} 00000000:0000 0A `));

  const second = run(`--inspect=${port}`, 'Hello');
  assert.equal(second.status, 1);
  assert.match(second.stdout + second.stderr, new RegExp(`cannot listen on port ${port}: Address already in use`));
  child.kill('SIGKILL');
});

test('an unwritable recording is reported before the program runs', () => {
  const { status, stdout, stderr } = run(`--record=${join(scratch, 'absent/a.html')}`, 'Hello');
  assert.equal(status, 1);
  assert.match(stdout + stderr, /cannot write \S+a\.html: No such file or directory/);
  assert.doesNotMatch(stdout, /Hello, world/);
});

test('the URL is handed to the browser that the user has named', async (t) => {
  const [browser, pipe] = [join(scratch, 'browser'), join(scratch, 'opened')];
  execFileSync('mkfifo', [pipe]);
  writeFileSync(browser, `#!/bin/sh\nprintf %s "$1" > '${pipe}'\n`, { mode: 0o700 });
  env.BROWSER = browser;
  t.after(() => (env.BROWSER = 'none'));
  const { url } = await serve('--inspect', '-cp', scratch, 'Hello');
  assert.equal(await readFile(pipe, 'utf8'), url);
});
