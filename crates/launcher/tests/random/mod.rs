//! Writes a random Java program that ends, and that prints a digest for each of its methods.
//!
//! The methods get small arguments at first and extreme ones later, so that code compiled on the strength of the early
//! calls has to give up in the middle of whatever it is doing.

use std::fmt::Write;

const PRELUDE: &str = "
    static class Box {
        int i; long l; double d; byte b; char c; Box next; volatile short s; volatile Box seen;
        Box(int i) { this.i = i; }
        int get() { return i; }
        synchronized int bump(int by) { return i += 7 / by; }
    }
    static class Twice extends Box { Twice(int i) { super(i); } int get() { return 2 * i; } }
    static final class Counting extends Box { Counting(int i) { super(i); } int get() { return ++b; } }
    static final class Pair {
        final int x; final long y; int z;
        Pair(int x, long y) { this.x = x; this.y = y; }
        synchronized int add(int by) { return z += by; }
        synchronized int share(int by) { return add(1) / by; }
    }
    static int[] vi, wi; static byte[] vb, wb; static char[] vc; static short[] vs; static long[] vl;
    static double[] vd; static float[] vf; static Object kept; static int laps;
    static void refill(int round) {
        int n = round < 70 ? 290 : 290 - round * 37 % 64 * (round % 3) * 2, x = round;
        vi = new int[n]; vb = new byte[n]; vc = new char[n]; vs = new short[n]; vl = new long[n];
        vd = new double[n]; vf = new float[n];
        wi = round % 11 == 10 ? vi : new int[n + 2];
        wb = round % 13 == 12 ? vb : new byte[round % 61 == 60 ? n / 2 : n + 2];
        for (int k = 0; k < n; k++) {
            x = x * 1103515245 + 12345;
            int some = round % 4 == 3 && k > n / 2 ? x >> k % 24 : x >>> 26;
            vi[k] = some; vb[k] = (byte) some; vc[k] = (char) some; vs[k] = (short) some; vl[k] = (long) some * k;
            vd[k] = some / 8.0; vf[k] = k; wi[k] ^= x; wb[k % wb.length] = k < n - 9 ? vb[k] : 1;
        }
    }
    static int arrays() {
        int ints = Arrays.hashCode(vi) + Arrays.hashCode(wi) + Arrays.hashCode(vb) + Arrays.hashCode(wb);
        return ints + Arrays.hashCode(vc) + Arrays.hashCode(vs) + Arrays.hashCode(vl) + Arrays.hashCode(vd) + Arrays.hashCode(vf);
    }
    static int si; static long sl; static Box shared = new Box(1); static int fuel;
    static long sum(Box box) { return box == null ? 3 : box.i + box.l + box.b + box.c + Double.doubleToLongBits(box.d); }
    static int pick(int n, int round) {
        int[] edges = {0, -1, Integer.MIN_VALUE, Integer.MAX_VALUE, 31, 32, 64, -128, 65535, 8};
        int mixed = (n + round * 31) * 0x9e3779b9;
        return round < 40 || (mixed & 0x300) != 0 ? 1 + (mixed >>> 29) : edges[(mixed >>> 8) % edges.length];
    }
";

/// Each `$` and letter stands for a random part: an `int`, `long`, `double`, `Box`, array, condition, constant, loop
/// counter, call, or statements; or, in capitals, an `int`, a `long`, a statement or a loop that may suit vectors.
#[rustfmt::skip]
const INTS: &[&str] = &[
    "i0", "i1", "i2", "$k", "$n", "$n", "si", "p.i", "q.i",
    "($i + $i)", "($i - $i)", "($i * $i)", "($i / $k)", "($i % $k)", "($i / $i)", "($i % $i)", "($i & $k)", "($i & $i)",
    "($i | $i)", "($i ^ $i)", "($i << $k)", "($i >> $i)", "($i >>> $k)", "($i + $k)", "(-($i))", "((int) ($l))",
    "((int) ($d))", "((byte) ($i))", "((char) ($i))", "((short) ($i))", "($c ? $i : $i)", "$a[$n]", "$a[$n + 1]",
    "$a[$n - i0]", "$a[$i & 7]", "$a[$i]", "bytes[$n]", "$a.length", "$o.get()", "$o.b", "$o.c", "$o.s", "$o.i", "$o.bump($i)",
    "Math.min($i, $i)", "Math.max($i, $k)", "Math.abs($i)", "Long.compare($l, $l)", "Integer.rotateRight($i, $i)",
    "Long.numberOfLeadingZeros($l)", "Integer.bitCount($i)", "Integer.valueOf($i).hashCode()", "((Twice) (Box) $o).i", "$m",
    "($i * $k)", "($i + ($i << 2))", "Integer.numberOfTrailingZeros($i)", "Integer.reverseBytes($i)", "(bytes[$i & 7] & 255)",
    "(int) box", "(int) (box = +($i))", "pair.x", "pair.add($i)", "pair.share($i)", "(int) (Character) (char) $i", "($c ? 1 : 0)",
];
#[rustfmt::skip]
const LONGS: &[&str] = &[
    "l0", "l1", "sl", "((long) $k)", "0x8000000000000000L", "p.l",
    "((long) ($i))", "((long) ($d))", "($l + $l)", "($l - $i)", "($l * $l)", "($l / $k)", "($l % $k)", "($l / $l)",
    "($l & $l)", "($l ^ $l)", "($l << $i)", "($l >> $k)", "($l >>> $k)", "($i & 0xffffffffL)", "$o.l",
    "pair.y", "(long) wide", "Math.multiplyHigh($l, $l)", "Long.rotateLeft($l, $i)", "($l % $l)", "Math.max($l, $l)", "($c ? $l : $l)",
];
#[rustfmt::skip]
const DOUBLES: &[&str] = &[
    "d0", "0.0", "-0.0", "0.1", "Double.NaN", "q.d",
    "((double) ($i))", "((double) ($l))", "((float) ($d))", "((float) ($l) * 0.1f)", "($d + $d)", "($d * $d)",
    "($d / $d)", "($d / 4)", "($d % $d)", "(-($d))", "Math.sqrt($d)", "Math.min($d, $d)", "Math.floor($d)",
    "Math.max($d, $d)", "Math.abs($d)", "Math.rint($d)", "($d - $d)", "($c ? $d : $d)",
];
const BOXES: &[&str] =
    &["p", "q", "p", "q", "shared", "$o.next", "new Box($i)", "new Twice($i)", "new Counting($i)", "($c ? $o : $o)"];
const ARRAYS: &[&str] = &["a", "b", "a", "b", "a", "b", "(new int[] {$i, $i})"];
#[rustfmt::skip]
const CONDITIONS: &[&str] = &[
    "i0 < i1", "i2 > 8", "i1 == 0", "p == q", "q == null",
    "$i < $i", "$i >= $k", "$i == $k", "$i != $i", "$i <= $i", "$l > $l", "$l == $l", "$d < $d", "!($d >= $d)",
    "$d != $d", "(Box) $o instanceof Twice", "(Box) $o == $o", "($c && $c)", "($c || $c)", "($i & $k) == 0", "bytes[$i & 7] == $k",
    "box == (Integer) (+($i))", "wide == (Long) ($l)", "(Object) $o instanceof Comparable", "kept == pair", "kept instanceof Object[]",
];
#[rustfmt::skip]
const LANES: &[&str] = &[
    "vi[$n]", "wi[$n]", "vb[$n]", "wb[$n]", "vc[$n]", "vs[$n]", "i1", "$k", "(vb[$n] & 255)", "wi[$n + 1]", "wb[$n + 2]", "vi[$n - 1]",
    "($I + $I)", "($I - $I)", "($I * $I)", "($I & $I)", "($I | $k)", "($I ^ $I)", "($I << $k)", "($I >> $k)", "($I >>> $k)", "(-$I)",
    "((byte) $I)", "((short) $I)", "((char) $I)", "Math.min($I, $I)", "Math.max($I, $k)", "Math.abs($I)", "($I < $I ? $I : $k)",
    "($I == $I ? 1 : 0)", "($I / $k)", "wi[$n + i2]",
];
const LONG_LANES: &[&str] =
    &["vl[$n]", "l0", "((long) $I)", "($L + $L)", "($L ^ $L)", "($L << $k)", "($L >>> $k)", "($L >> $k)", "($L - $L)"];
#[rustfmt::skip]
const LANE_STATEMENTS: &[&str] = &[
    "vi[$n] = $I;", "wi[$n + 1] = $I;", "vi[$n] += $I;", "vb[$n] = (byte) $I;", "wb[$n + 1] ^= $I;", "vc[$n] = (char) $I;",
    "vs[$n] = (short) $I;", "vl[$n] = $L;", "i0 += $I;", "i0 ^= $I;", "i0 = 31 * i0 + $I;", "i0 = Math.max(i0, $I);", "i0 &= $I;",
    "l1 += $L;", "l1 |= $L;", "vd[$n] = vd[$n] * d0 + 0.5;", "vf[$n] = vf[$n] / 3 - $I;", "vd[$n] = Math.sqrt(vd[$n]);", "d0 += vd[$n];",
    "if ($I == $k) { i2 = $n; break; }", "if ($I > 255) { i2 = $n; break; }", "if ($I < 0) return $n;",
    "if (vc[$n] > 127) { i2 = $n; break; }", "if (vs[$n] == i1) return $n;", "vs[$n] = (short) (vb[$n] * vc[$n] << 3);", "vb[$n] = (byte) vc[$n];",
    "vc[$n] = (char) (vb[$n] & 255);", "if (vl[$n] < -5) return $n;", "i0 += vi[$n] < wi[$n] ? vb[$n] : 2;", "vb[$n] = vb[$n] == wb[$n] ? 3 : wb[$n];",
    "if (vb[$n] != wb[$n]) { i2 = $n; break; }",
    "vi[si++ & 63] = $I;", "if (p.i < 0) break; p.i += $I;", "q.l ^= p.l + $I; p.i++;", "p.next = p.next.next;",
    "vi[$n] = vi[$n - 1] + $I;", "vb[$n] = (byte) (vb[$n - 1] * 3); wb[$n] = vb[$n];",
    "if ($I > 30) i0++; else wi[$n] = 1;", "i0 += 1000 / ($I + 1);",
];
#[rustfmt::skip]
const LANE_LOOPS: &[&str] = &[
    "for (int n# = 1; n# < vi.length; n#++) { $S }", "for (int n# = 1 + ($i & 3); n# < vb.length - 2; n#++) { $S $S }",
    "for (int n# = 1; n# <= vi.length - 3; n#++) { $S $S }", "for (int n# = vi.length - 2; n# > 0; n#--) { $S }",
    "for (int n# = 1; n# < vi.length - 2; n# += 3) { $S $S }", "for (int n# = 1, k# = $i & 1; n# < vi.length; n#++) { $S wb[k#++] = (byte) $I; }",
    "for (int n# = 1; si < vi.length && n# < 200; n#++) { i0 += vi[si++]; $S }", "{ si = $i & 7; while (si < vb.length && vb[si] != 7) si++; }",
    "for (int n# = 0x7fffffff - 40 - ($i & 63); n# < 0x7fffffff; n#++) { i0 += n# >> 3; }",
];
#[rustfmt::skip]
const CONSTANTS: &[&str] = &["1", "2", "3", "4", "7", "8", "10", "31", "33", "255", "(-1)", "(-8)", "1000003", "0x7fffffff", "0x80000000"];
/// The statements after the first `SIMPLE` hold others. `#` is a number that no enclosing statement uses.
#[rustfmt::skip]
const STATEMENTS: &[&str] = &[
    "i0 = $i;", "i1 += $i;", "i2 ^= $i;", "l0 = $l;", "l1 += $l;", "d0 = $d;", "si += $i;", "sl ^= $l;", "p = $o;",
    "q = $o;", "$o.i = $i;", "p.i += $i;", "q.l = $l;", "p.b += $i;", "q.c ^= $i;", "q.d = $d;", "$o.next = $o;",
    "$a[$n] = $i;", "a[$i & 7] += $i;", "bytes[$n] = (byte) $i;", "b = $a;", "if ($c) shared = $o;", "if ($c) q = null;",
    "System.arraycopy($a, $i & 3, $a, $n, 3);", "System.arraycopy(bytes, $i & 3, bytes, $i & 3, 5);", "$o.s = (short) $i;",
    "{ Box via# = $o; via#.seen = $o; if ($c) shared = via#.seen; }",
    "System.arraycopy($a, $i & 3, $a, $n, $i & 3);", "if ($c) return $i;", "if ($c) throw new IllegalStateException();",
    "if (--laps > 0) $V", "if (--laps > 0) $V", "if (--laps > 0) $V", "box = +($i);", "{ Box t# = $c ? null : $o; if (t# == null) i0++; else i1 += t#.i; }",
    "{ Object[] t# = $c ? new Comparable<?>[1] : $c ? new Box[1][] : new Object[1]; try { t#[0] = kept; } catch (ArrayStoreException e#) { i2++; } }", "wide += $l;", "if ($c) kept = box;",
    "pair = new Pair($i, pair.y + 1);", "pair = $c ? new Pair($i, 2) : new Pair(1, $l);", "if ($c) kept = pair;", "pair.z ^= $i;",
    "{ Pair t# = new Pair($i, 1); i0 += t#.add(2) + t#.share($i); }", "l0 = l1 + switch (i0) { default -> { for (int m# = 0; m# < 60; m#++) { i2 += m# ^ i1; } yield i2; } };",
    "i1 += p.bump(3) + p.bump(2);", "kept = $c ? new Box[1] : box;",
    "{ Pair t# = new Pair($i, 1); synchronized (t#) { $s if ($c) i2 += Thread.holdsLock(t#) ? t#.z : -1; t#.add($i); } i0 += t#.z; }",
    "{ Pair t# = pair; $s i2 += t#.z + (i0 == 65535 && t# == pair ? 1 : 0); }",
    "if ($c) { $s }", "if ($c) { $s } else { $s }", "{ Box t# = new Box($i); t#.next = new Twice($i); $s t#.i += $i; $s i0 += t#.i + t#.next.get(); }",
    "for (int n# = 0; n# < a.length; n#++) { $s }", "for (int n# = 0, e# = $i & 15; n# < e#; n#++) { $s }",
    "for (int n# = $i % 9; n# >= 0; n#--) { $s if ($c) continue; $s }", "for (int n# = $i & 3; n# <= 6; n# += 2) { $s if ($c) break; }",
    "for (int n# = i0, e# = i1; n# < e# && --fuel > 0; n# += 3) { $s }", "for (int n# = 0; $c && --fuel > 0; n#++) { $s }",
    "try { $s } catch (ArithmeticException | IndexOutOfBoundsException e#) { i1++; $s }", "try { $s } catch (RuntimeException e#) { $s }",
    "try { $s } finally { si += i0; }", "synchronized ($o) { $s }",
    "switch (+($i)) { case 0: $s case 1: case 2: $s break; case 3: i0++; case 5: $s break; case 7: break; default: $s }",
    "switch (+($i)) { case -1: $s break; case 4: case 64: case 65535: $s break; case 0x80000000: i2--; }",
];
const SIMPLE: usize = 42;

struct Generator {
    state: u64,
    text: String,
    method: usize,
    counters: Vec<usize>,
    names: usize,
}

impl Generator {
    fn below(&mut self, limit: usize) -> usize {
        self.state = self.state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.state >> 33) as usize % limit
    }

    /// Writes one of `templates`; when `depth` has run out, one of the `leaves` that come first.
    fn choose(&mut self, templates: &[&str], leaves: usize, depth: u32) {
        let limit = if depth == 0 || self.below(3) == 0 { leaves } else { templates.len() };
        let template = templates[self.below(limit)];
        self.expand(template, depth.saturating_sub(1));
    }

    fn choose_any(&mut self, templates: &[&str]) {
        let template = templates[self.below(templates.len())];
        self.expand(template, 2);
    }

    fn expand(&mut self, template: &str, depth: u32) {
        self.names += 1;
        let (name, enclosing) = (self.names, self.counters.len());
        let mut chars = template.chars();
        while let Some(next) = chars.next() {
            match (next, if next == '$' { chars.next() } else { None }) {
                ('#', _) => write!(self.text, "{name}").unwrap(),
                ('{', _) if template.starts_with("for") => {
                    self.counters.push(name);
                    self.text.push(next);
                }
                (_, None) => self.text.push(next),
                (_, Some('i')) => self.choose(INTS, 9, depth.min(2)),
                (_, Some('l')) => self.choose(LONGS, 6, depth.min(2)),
                (_, Some('d')) => self.choose(DOUBLES, 6, depth.min(2)),
                (_, Some('o')) => self.choose(BOXES, 5, depth.min(1)),
                (_, Some('a')) => self.choose(ARRAYS, 2, depth.min(1)),
                (_, Some('c')) => self.choose(CONDITIONS, 5, depth.min(2)),
                (_, Some('I')) => self.choose(LANES, 12, depth.min(2)),
                (_, Some('L')) => self.choose(LONG_LANES, 3, depth.min(2)),
                (_, Some('S')) => self.choose_any(LANE_STATEMENTS),
                (_, Some('V')) => self.choose_any(LANE_LOOPS),
                (_, Some('k')) => self.choose(CONSTANTS, CONSTANTS.len(), 0),
                (_, Some('n')) => match self.counters.last() {
                    Some(counter) => write!(self.text, "n{counter}").unwrap(),
                    None => self.text.push('1'),
                },
                (_, Some('m')) if self.method > 0 => {
                    let callee = self.below(self.method);
                    self.expand(&format!("(--fuel < 0 ? 0 : m{callee}($i, $i, $l, $o, $a))"), 0);
                }
                (_, Some('m')) => self.text.push('5'),
                _ => (0..=self.below(3)).for_each(|_| self.statement(depth.saturating_sub(2))),
            }
        }
        self.counters.truncate(enclosing);
    }

    fn statement(&mut self, nesting: u32) {
        let limit = if nesting == 0 { SIMPLE } else { STATEMENTS.len() };
        let template = STATEMENTS[self.below(limit)];
        self.expand(template, nesting + 1);
        self.text.push('\n');
    }
}

/// The source of class `Random`.
pub fn program(seed: u64, methods: usize) -> String {
    let text = format!("import java.util.Arrays;\npublic class Random {{{PRELUDE}");
    let mut generator = Generator { state: seed, text, method: 0, counters: Vec::new(), names: 0 };
    let mut main = String::new();
    for method in 0..methods {
        generator.method = method;
        generator.text += &format!(
            "static int m{method}(int i0, int i1, long l0, Box p, int[] a) {{
            int i2 = 3; long l1 = 5; double d0 = 1.5; Box q = new Box(i1); int[] b = a; byte[] bytes = new byte[8];
            Integer box = 7; Long wide = 0L; Pair pair = new Pair(i0, l0);\n"
        );
        if method % 3 == 2 {
            // A loop by itself is seldom left by an exception, and so has its checks hoisted.
            generator.text += "laps--;";
            generator.expand("for (int n# = 1; n# < vi.length; n#++) { $S }", 2);
            generator.expand("for (int n# = 1 + (i1 & 1); n# < vi.length - 2; n#++) { $S $S }", 2);
        } else {
            (0..=generator.below(5)).for_each(|_| generator.statement(3));
        }
        generator.text += "return Long.hashCode(i0 + 3 * i1 + 5 * i2 + l0 + 7 * l1 + Double.doubleToLongBits(d0) + sum(q) + bytes[1] + box + wide + pair.x + pair.z); }\n";
        main += &format!("run({method}, Random::m{method});\n");
    }
    generator.text + &format!("
        interface Subject {{ int call(int i0, int i1, long l0, Box p, int[] a); }}
        static void run(int number, Subject subject) {{
            long digest = 0;
            boolean usesArrays = false;
            for (int round = 0; round < 250; round++) {{
                int[] a = new int[round < 60 ? 8 : 9 - round % 7 / 5 * (round % 10)];
                Box p = round < 80 || round % 5 > 1 ? new Box(round) : round % 5 == 0 ? new Twice(3) : new Counting(4);
                p.next = shared = new Box(2);
                shared.next = p;
                fuel = 100;
                laps = 4;
                if (usesArrays || round == 0) refill(round);
                try {{
                    digest += subject.call(pick(1, round), pick(2, round), (long) pick(3, round) * pick(4, round), round % 97 == 96 ? null : p, a);
                }} catch (RuntimeException e) {{
                    digest += e.getClass().getName().length();
                }}
                digest = digest * 31 + java.util.Arrays.hashCode(a) + sum(p) + sum(shared) + si + sl;
                if (laps < 4) {{ usesArrays = true; digest += arrays(); }}
            }}
            System.out.println(\"m\" + number + \" \" + digest);
        }}
        public static void main(String[] args) {{ {main} }} }}")
}
