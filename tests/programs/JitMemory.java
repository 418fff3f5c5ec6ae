import static support.Out.show;

import support.Hot;
import support.Out;

/** Loads and stores that an optimiser may not forward, merge or hoist, because something else touches the memory. */
public class JitMemory {
    static class Base { int value; byte small; }
    static class Derived extends Base {}

    static int global;

    static int fields(Base a, Derived b) {
        a.value = 1;
        b.value = 2;
        return a.value;
    }

    static int elements(int[] a, int[] b, int i, int j) {
        int before = a[i];
        b[j] = before + 1;
        return a[i] - before;
    }

    static boolean covariant(Object[] objects, String[] strings) {
        strings[0] = "old";
        objects[0] = "new";
        return strings[0] == "new";
    }

    static int inLoop(int[] source, int[] target) {
        for (int i = 0; i < target.length; i++) {
            target[i] = source[0] + 1;
        }
        return target[target.length - 1];
    }

    static int acrossCall(Runnable call) {
        global = 1;
        call.run();
        return global;
    }

    static int acrossCopy(int[] a, int[] b) {
        a[1] = 5;
        b[0] = 6;
        System.arraycopy(b, 0, b, 1, 1);
        return a[1];
    }

    static int narrowed(Base base, byte[] bytes, char[] chars, int i) {
        base.small = (byte) i;
        bytes[0] = (byte) (i >> 1);
        chars[0] = (char) -i;
        return base.small + bytes[0] + chars[0];
    }

    /** The first store looks dead, but is what remains when the division throws. */
    static int overwritten(Base base, int divisor) {
        base.value = 1;
        base.value = 10 / divisor;
        return base.value;
    }

    static int oneArm(Base base, int i) {
        int before = base.value;
        if ((i & 3) == 0) {
            base.value = i;
        }
        return base.value - before;
    }

    public static void main(String[] args) {
        Base base = new Base();
        Derived derived = new Derived();
        int[] a = new int[4];
        int[] b = new int[4];
        String[] strings = new String[1];
        Object[] objects = new Object[1];
        byte[] bytes = new byte[1];
        char[] chars = new char[1];
        Runnable[] calls = {() -> {}, () -> {}, () -> {}, () -> global++};
        Hot.run("apart", i -> fields(base, derived) + elements(a, b, i & 3, 1) + (covariant(objects, strings) ? 1 : 0)
                + inLoop(a, b) + acrossCall(calls[i % 3]) + acrossCopy(a, b) + overwritten(base, 5));
        show("aliased", fields(derived, derived), elements(a, a, 2, 2), covariant(strings, strings), inLoop(a, a),
                acrossCall(calls[3]), acrossCopy(a, a));
        Out.fails("overwritten", () -> overwritten(base, 0));
        show("left behind", base.value);
        Hot.run("forwarded", i -> narrowed(base, bytes, chars, i) + oneArm(base, i));
    }
}
