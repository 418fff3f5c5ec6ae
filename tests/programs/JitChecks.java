import static support.Out.show;

import java.util.function.IntSupplier;
import support.Hot;

/** Null, bounds and zero checks that first fail in compiled code fail at the right place, after the right effects. */
public class JitChecks {
    int field = 1;
    static int progress;

    private int ignoresThis() {
        return 1;
    }

    static int steps(JitChecks read, JitChecks written, JitChecks called, int[] array, int index, int divisor,
            int size) {
        progress = 1;
        int result = read.field;
        progress = 2;
        written.field = 1;
        progress = 3;
        result += called.ignoresThis();
        progress = 4;
        // These results go unused, yet each instruction can throw.
        int element = array[index];
        progress = 5;
        long quotient = 7L / divisor;
        progress = 6;
        byte[] unused = new byte[size];
        progress = 7;
        return result;
    }

    /** The invariant checks must not be moved ahead of the loop's test, nor of its first store. */
    static int invariant(int count, JitChecks object, int divisor) {
        int sum = 0;
        for (int i = 0; i < count; i++) {
            progress++;
            sum += object.field + 100 / divisor;
        }
        return sum;
    }

    static int guarded(JitChecks object, int[] array, int index) {
        int sum = 0;
        for (int i = 0; i < 4; i++) {
            sum += object == null ? 0 : object.field;
            sum += index >= 0 && index < array.length ? array[index] : 0;
        }
        return sum;
    }

    static void observe(String label, IntSupplier body) {
        progress = 0;
        try {
            show(label, body.getAsInt(), progress);
        } catch (RuntimeException e) {
            show(label, e.getClass(), e.getStackTrace()[0], progress);
        }
    }

    public static void main(String[] args) {
        JitChecks o = new JitChecks();
        int[] array = {1, 2};
        IntSupplier[] failures = {
            () -> steps(null, o, o, array, 0, 1, 0),
            () -> steps(o, null, o, array, 0, 1, 0),
            () -> steps(o, o, null, array, 0, 1, 0),
            () -> steps(o, o, o, null, 0, 1, 0),
            () -> steps(o, o, o, array, -1, 1, 0),
            () -> steps(o, o, o, array, 0, 0, 0),
            () -> steps(o, o, o, array, 0, 1, -1),
        };
        for (IntSupplier failure : failures) {
            Hot.run("warm", i -> steps(o, o, o, array, i & 1, 1, 0));
            observe("step", failure);
        }

        Hot.run("warm", i -> invariant(3, o, 7) + guarded(o, array, i & 1));
        observe("loop never entered", () -> invariant(0, null, 0));
        observe("invariant null", () -> invariant(3, null, 1));
        observe("invariant zero", () -> invariant(3, o, 0));
        observe("guarded", () -> guarded(null, array, 2) + guarded(o, null, -1));

        Hot.run("failing often", i -> {
            try {
                return i % 20 == 0 ? failures[i / 20 % failures.length].getAsInt() : 0;
            } catch (RuntimeException e) {
                return progress;
            }
        });
    }
}
