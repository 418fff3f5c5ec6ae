// also: compile-gc
import static support.Out.show;

import java.util.function.IntUnaryOperator;
import support.Asm;
import support.Gc;
import support.Hot;
import support.Loader;

/** More arguments and live values than there are registers, passed between interpreted and compiled frames. */
public class JitArguments {
    interface Wide {
        double call(int a, long b, float c, double d, String e, byte f, long g, double h, int[] i, char j, float k,
                double l, short m, double n, boolean o, double p, long q, float r, double s, String t);
    }

    static class Weigher implements Wide {
        @Override
        public double call(int a, long b, float c, double d, String e, byte f, long g, double h, int[] i, char j,
                float k, double l, short m, double n, boolean o, double p, long q, float r, double s, String t) {
            if (a < 0) {
                System.gc();
            }
            return a + 2 * b + 3 * c + 4 * d + 5 * e.length() + 6 * f + 7 * g + 8 * h + 9 * i[0] + 10 * j + 11 * k
                    + 12 * l + 13 * m + 14 * n + (o ? 15 : 0) + 16 * p + 17 * q + 18 * r + 19 * s + 20 * t.length();
        }
    }

    /** Passes its arguments on in another order, and needs some of them afterwards. */
    static class Shuffler extends Weigher {
        @Override
        public synchronized double call(int a, long b, float c, double d, String e, byte f, long g, double h, int[] i,
                char j, float k, double l, short m, double n, boolean o, double p, long q, float r, double s,
                String t) {
            return super.call(a, q, r, s, t, f, b, d, i, j, c, h, m, l, !o, n, g, k, p, e) + s + q + t.length() + i[0];
        }
    }

    static long drive(Wide wide, int i) {
        return (long) wide.call(i, 1L << 33, 0.5f, i * 0.25, "e", (byte) i, -i, 2, new int[] {i}, (char) -i, 3, 4,
                (short) (i * 9), 5, (i & 1) == 0, 6, 7, 8, 9, text(i));
    }

    static String text(int i) {
        return i < 0 ? new String("fresh") : "constant";
    }

    static long pressure(int seed, boolean rare) {
        long a = seed * 3L, b = a ^ 5, c = b * 7, d = c - a, e = d << 3, f = e + b, g = f ^ c, h = g * 11, i = h - d;
        long j = i + e, k = j ^ f, l = k * 13, m = l - g, n = m + h, o = n ^ i, p = o + j;
        double q = seed * 0.5, r = q + 1, s = r * q, t = s - r;
        int[] u = {seed};
        Gc.sink = u;
        if (rare) {
            System.gc();
        }
        return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j + 11 * k + 12 * l + 13 * m
                + 14 * n + 15 * o + 16 * p + (long) (q + 2 * r + 3 * s + 4 * t) + u[0];
    }

    public static void main(String[] args) throws Throwable {
        Wide[] targets = {new Weigher(), new Shuffler(), new Shuffler() {}, new Weigher() {}};
        Hot.run("twenty arguments", i -> drive(targets[i & 3], i));
        show("across a collection", drive(targets[0], -1), drive(targets[1], -2));
        Wide cold = (a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t) -> {
            show("cold callee", a, b, c, d, e, f, g, h, i, (int) j, k, l, m, n, o, p, q, r, s, t);
            return s;
        };
        show("returned", drive(cold, 200));

        Hot.run("register pressure", i -> pressure(i, false));
        show("rare", pressure(77, true));

        // The most that a method may take: 255 slots.
        String signature = "last(".concat("I".repeat(255)).concat(")I");
        StringBuilder call = new StringBuilder("iload_0 ").append("iconst_1 ".repeat(253));
        call.append("iload_0 iconst_3 imul invokestatic Most.").append(signature).append(" ireturn");
        Asm most = Asm.newClass("Most", Asm.OBJECT, "java/util/function/IntUnaryOperator")
                .function(signature, "iload 254 iload_0 isub iload 100 iadd ireturn")
                .function("spread(I)I", call.toString())
                .method(Asm.PUBLIC, "applyAsInt(I)I", "iload_1 invokestatic Most.spread(I)I ireturn");
        Hot.run("255 arguments", ((IntUnaryOperator) new Loader(most).create("Most"))::applyAsInt);
    }
}
