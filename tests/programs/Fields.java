// also: compile-gc
import static support.Out.show;

/** Packed fields of every width across a hierarchy, class variables, hiding and constant values. */
public class Fields {
    interface Limits {
        int[] TABLE = {3, 4};
    }

    static class Base implements Limits {
        static int shared;
        byte b;
        long l;
        Object o;
        String name = "base";
    }

    static class Middle extends Base {
        boolean z;
        short s;
        double d;
        char c;
        String name = "middle";
    }

    static class Leaf extends Middle {
        byte b2;
        float f;
        int i;
        volatile long vl;
        volatile byte vb;
        volatile Object vo;

        void fill(int n) {
            b = (byte) n;
            l = n * 0x100000001L;
            o = n == 0 ? null : "o";
            z = n != 0;
            s = (short) n;
            d = n;
            c = (char) n;
            b2 = (byte) (n >> 8);
            f = n;
            i = n;
            vl = ~l;
            vb = (byte) (n >> 16);
            vo = o;
        }

        long sum() {
            return b + l + (z ? 1 : 0) + s + (long) d + c + b2 + (long) f + i + 3 * vl + vb + (vo == o ? 1 : 0);
        }

        void print() {
            show("instance", b, l, o, z, s, d, (int) c, b2, f, i, vl, vb, vo);
        }
    }

    static boolean z;
    static byte b;
    static char c;
    static short s;
    static int i;
    static long l;
    static float f;
    static double d;
    static Object o;

    static class Constants {
        static final boolean Z = true;
        static final byte B = -3;
        static final char C = '\uFFFE';
        static final short S = -300;
        static final int I = 1 << 20;
        static final long L = -1L << 40;
        static final float F = 1.5f;
        static final double D = -2.25;
        static final String TEXT = "constant";
    }

    abstract static class Early {
        final int seen = peek();

        abstract int peek();
    }

    static class Late extends Early {
        final int value;

        Late(int value) {
            this.value = value;
        }

        @Override
        int peek() {
            return value;
        }
    }

    public static void main(String[] args) throws Exception {
        Leaf leaf = new Leaf();
        leaf.print();
        for (int n : new int[] {-1, 0x12345678, 0x80808080, 0}) {
            leaf.fill(n);
            leaf.print();
        }
        long sum = 0;
        for (int n = 0; n < 20_000; n++) {
            leaf.fill(n * 0x9E3779B9);
            sum += leaf.sum();
        }
        show("hot", sum);

        show("static", z, b, (int) c, s, i, l, f, d, o);
        z = true;
        b--;
        c--;
        s--;
        i--;
        l--;
        f--;
        d--;
        o = "set";
        show("static", z, b, (int) c, s, i, l, f, d, o);

        Leaf.shared = 7;
        show("inherited", Base.shared, Leaf.TABLE, leaf.name, ((Base) leaf).name);
        show("chained", leaf.l = leaf.i = leaf.s = leaf.b = -5, leaf.l++, leaf.d += 2, leaf.l);
        Late late = new Late(9);
        show("final before its constructor", late.seen, late.peek());

        // javac inlines constants, so only reflection reads what the ConstantValue attribute stored.
        for (String name : new String[] {"Z", "B", "C", "S", "I", "L", "F", "D", "TEXT"}) {
            show(name, Constants.class.getDeclaredField(name).get(null));
        }
        show("interned", Constants.class.getDeclaredField("TEXT").get(null) == Constants.TEXT);
    }
}
