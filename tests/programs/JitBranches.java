// also: compile-gc
// counters: compile/deoptimizations
import static support.Out.show;

import support.Hot;

/** Paths first taken after compilation resume with the right locals, operands and inlined callers. */
public class JitBranches {
    static int effects;

    static long outer(int i, boolean rare) {
        long wide = i * 0x100000001L;
        double real = i + 0.5;
        String text = (i & 1) == 0 ? "even" : "odd";
        // Three values wait on the operand stack during the call.
        return wide + (long) (real * (text.length() + middle((float) real, rare, (byte) i))) + text.charAt(0);
    }

    static float middle(float value, boolean rare, byte small) {
        effects++;
        return value * inner(small, rare) + small;
    }

    static int inner(int value, boolean rare) {
        int before = effects++;
        if (rare) {
            System.gc();
            return before - value;
        }
        return value & 7;
    }

    static int select(int key) {
        return switch (key) {
            case 0 -> 10;
            case 1 -> 20;
            case 2 -> effects;
            case 1000 -> 40;
            default -> -key;
        };
    }

    static int compare(double a, double b, long c) {
        return (a < b ? 1 : 0) + (a >= b + 10 ? 2 : 0) + (c > Integer.MAX_VALUE ? 4 : 0);
    }

    /** The rare path needs values that the common path has no use for. */
    static long deadUnlessRare(int i, int trigger) {
        long product = (long) i * i;
        Object array = new long[] {product};
        double root = Math.sqrt(i);
        return i == trigger ? ((long[]) array)[0] + (long) root + product : 0;
    }

    static class Pair {
        final long first;
        final int second;

        Pair(long first, int second) {
            this.first = first;
            this.second = first < 0 ? -second : second;
        }
    }

    /** Leaves compiled code between {@code new} and the constructor, or inside the constructor. */
    static long constructing(int i, boolean rare) {
        Pair pair = new Pair(i, rare ? effects : 2);
        return pair.first + pair.second;
    }

    public static void main(String[] args) {
        Hot.run("inlined", i -> outer(i, false));
        show("rare", outer(201, true), effects);
        Hot.run("switch", i -> select(i & 1));
        show("rare", select(2), select(1000), select(-5));
        Hot.run("comparisons", i -> compare(i, i + 1, i));
        show("rare", compare(Double.NaN, 0, 0), compare(20, 0, 0), compare(0, 1, 1L << 32));
        Hot.run("dead values", i -> deadUnlessRare(i, -1));
        show("rare", deadUnlessRare(100_000, 100_000));
        Hot.run("constructors", i -> constructing(i, false));
        show("rare", constructing(1, true));
        Hot.run("constructors again", i -> constructing(i, false));
        show("rare", constructing(-1, false));
        Hot.run("changing phases", i -> select(i / 2000) + compare(i % 5000, 4990, i * (long) i * 8));
    }
}
