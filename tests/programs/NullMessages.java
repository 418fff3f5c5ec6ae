import static support.Out.explains;

import java.util.List;
import java.util.function.Function;

/** The messages of a {@code NullPointerException} that an instruction throws (JEP 358). */
public class NullMessages {
    static NullMessages shared;
    static int[][][][][][][] deep = new int[1][1][1][1][1][1][];
    static long sink;

    NullMessages next;
    long wide;
    int[] indices = {0};
    Object[][] grid = new Object[200][];

    static NullMessages none(String text, Object[] all, StringBuilder builder, long count, List<Integer> list) {
        return null;
    }

    void take(long wide, double other, int narrow) {}

    static void parameter(long first, int[] array) {
        array[0]++;
    }

    static void reassigned(String text) {
        text = null;
        text.length();
    }

    static void either(boolean which, String first, String second) {
        (which ? first : second).length();
    }

    static void inLoop(NullMessages node, int index) {
        while (true) {
            index++;
            node = node.next;
        }
    }

    static void inHandler(Object[][] grid, int index) {
        try {
            index++;
            throw new IllegalStateException();
        } catch (IllegalStateException e) {
            grid[index][0] = e;
        }
    }

    void own() {
        next.wide++;
    }

    public static void main(String[] args) {
        NullMessages one = new NullMessages();
        NullMessages chain = new NullMessages();
        NullMessages last = chain;
        for (int i = 0; i < 6; i++) {
            last = last.next = new NullMessages();
        }
        explains("read", () -> sink = shared.wide);
        explains("assign", () -> shared.wide = 1);
        explains("invoke", () -> one.next.take(1, 2, 3));
        explains("result", () -> none("", null, null, 0, null).own());
        explains("this", one::own);
        explains("long path", () -> chain.next.next.next.next.next.next.next.own());
        explains("deep array", () -> sink = deep[0][0][0][0][0][0].length);
        explains("constant index", () -> one.grid[150][0].hashCode());
        explains("loaded index", () -> one.grid[one.indices[0]][0] = one);
        explains("called index", () -> sink = one.grid["a".length()].length);
        explains("computed index", () -> sink = one.grid[args.length + 1].length);
        explains("booleans", () -> ((boolean[]) null)[0] = true);
        explains("doubles", () -> ((double[]) (Object) shared)[0] = 1);
        explains("chars", () -> sink = ((char[]) null)[0]);
        explains("throw", () -> {
            throw null;
        });
        explains("lock", () -> {
            synchronized (shared) {
                sink++;
            }
        });
        explains("unbox", () -> sink = (Integer) (Object) shared);
        explains("clone", () -> one.grid[0].clone());
        explains("parameter", () -> parameter(0, null));
        explains("reassigned", () -> reassigned(""));
        explains("either", () -> either(true, null, ""));
        explains("loop", () -> inLoop(one, 0));
        explains("handler", () -> inHandler(one.grid, 0));
        explains("explicit", () -> {
            throw new NullPointerException();
        });
        explains("native", () -> System.arraycopy(null, 0, args, 0, 0));
        Function<String, Integer> length = String::length;
        explains("hidden frame", () -> length.apply(null));
    }
}
